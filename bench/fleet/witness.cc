#include "bench/fleet/witness.h"

#include "tests/support/cluster/cluster.h"

namespace chandler::bench {
namespace {

constexpr absl::Duration kWitnessPatience = absl::Minutes(10);

}  // namespace

Witness::Witness(kube::Query query, StateOf state_of)
    : state_of_(std::move(state_of)), thread_([this, query = std::move(query)](const std::stop_token& stop) {
        kube::Follow(test::Admin(), query, false, *this, stop);
      }) {
  const absl::MutexLock lock(&mutex_);
  if (!mutex_.AwaitWithTimeout(absl::Condition(&is_watching_), kWitnessPatience))
    throw std::runtime_error("the watch did not open");
}

absl::Time Witness::Await(const std::string& name, const std::string& state) {
  return AwaitThat(name, [&](const std::string& seen) { return seen == state; });
}

absl::Time Witness::AwaitOtherThan(const std::string& name, const std::string& state) {
  return AwaitThat(name, [&](const std::string& seen) { return !seen.empty() && seen != state; });
}

absl::Time Witness::AwaitThat(const std::string& name,
                              const std::function<bool(const std::string&)>& is_wanted) {
  const auto has_arrived = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return is_wanted(sightings_[name].state);
  };
  const absl::MutexLock lock(&mutex_);
  if (!mutex_.AwaitWithTimeout(absl::Condition(&has_arrived), kWitnessPatience))
    throw std::runtime_error(fmt::format("{} is still {}", name, Quote(sightings_[name].state)));
  return sightings_[name].since;
}

void Witness::OnWatching() {
  const absl::MutexLock lock(&mutex_);
  is_watching_ = true;
}

absl::Status Witness::Note(std::string_view text, bool exists) {
  const absl::Time now = absl::Now();
  ASSIGN_OR_RETURN(const json::Value object, json::Parse(text));
  std::string state = exists ? state_of_(object) : "";
  const absl::MutexLock lock(&mutex_);
  Sighting& sighting = sightings_[std::string(json::Text(object, "metadata.name"))];
  if (sighting.state != state) sighting = {std::move(state), now};
  return absl::OkStatus();
}

}  // namespace chandler::bench
