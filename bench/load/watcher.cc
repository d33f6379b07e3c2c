#include <deque>
#include <thread>

#include <absl/synchronization/notification.h>
#include <absl/time/clock.h>

#include "bench/load/meter.h"
#include "bench/load/parts.h"
#include "bench/load/stage.h"
#include "chandler/watcher/v1/watcher.grpc.pb.h"
#include "libs/common/kube/list_watch.h"

namespace chandler::load {
namespace {

constexpr int kSubscribers = 100;
constexpr int kWritesAtOnce = 32;
constexpr absl::Duration kChangingTime = absl::Seconds(5);
const kube::Query kWatched = {{"", "v1", "ConfigMap"}, "default", "app=load"};

// When somebody first knew of each resource version. Thread-safe.
class Arrivals {
 public:
  void Note(std::string_view version, size_t changes) {
    const absl::Time now = absl::Now();
    const absl::MutexLock lock(&mutex_);
    changes_ += changes;
    if (!version.empty()) times_.emplace(ParseInteger<int64_t>(version).value(), now);
  }

  // Waits until `version` or a later one has arrived.
  absl::Time Of(int64_t version) {
    const auto arrived = [&] { return !times_.empty() && times_.rbegin()->first >= version; };
    const absl::MutexLock lock(&mutex_);
    if (!mutex_.AwaitWithTimeout(absl::Condition(&arrived), absl::Minutes(2)))
      throw std::runtime_error("a change did not arrive");
    return times_.lower_bound(version)->second;
  }

  size_t TakeChanges() {
    const absl::MutexLock lock(&mutex_);
    return std::exchange(changes_, 0);
  }

 private:
  absl::Mutex mutex_;
  std::map<int64_t, absl::Time> times_;
  size_t changes_ = 0;
};

class Subscriber : public grpc::ClientReadReactor<watcher::v1::WatchResponse> {
 public:
  explicit Subscriber(const std::shared_ptr<grpc::Channel>& channel) : stub_(channel) {
    request_.set_kind(kWatched.gvk.kind);
    request_.set_namespace_(kWatched.ns);
    request_.set_label_selector(kWatched.label_selector);
    request_.add_fields("data");
    stub_.async()->Watch(&context_, &request_, this);
    AddHold();
    StartCall();
  }
  ~Subscriber() override {
    context_.TryCancel();
    RemoveHold();
    done_.WaitForNotification();
  }

  // It is stalled until this is called.
  void Read() { StartRead(&response_); }

  Arrivals arrivals;

 private:
  void OnReadDone(bool ok) override {
    if (!ok) return;
    arrivals.Note(response_.resource_version(), response_.changes_size());
    Read();
  }
  void OnDone(const grpc::Status& /*status*/) override { done_.Notify(); }

  watcher::v1::WatcherService::Stub stub_;
  grpc::ClientContext context_;
  watcher::v1::WatchRequest request_;
  watcher::v1::WatchResponse response_;
  absl::Notification done_;
};

class Crowd {
 public:
  explicit Crowd(int objects) : objects_(objects), channels_(ConnectCallers("watcher", kSubscribers + 1)) {
    while (written_ < objects_) Write(std::min(kWritesAtOnce, objects_ - written_));
    direct_watch_ =
        std::jthread([this, version = std::to_string(newest_)](const std::stop_token& stop) mutable {
          kube::Client client(kube::LoadConfig(test::ClusterEnv("KUBECONFIG")).value());
          const auto note = [&](std::string_view json) {
            direct_.Note(kube::ReadObject(json)->resource_version, 1);
            return absl::OkStatus();
          };
          kube::Watch(client, kWatched, false, version, {[] {}, note, note}, stop).IgnoreError();
        });
  }

  void Join(std::string_view name, int count) {
    Measure(name, [&] {
      while (count-- > 0) subscribers_.emplace_back(channels_[subscribers_.size()]).Read();
      return std::vector<int64_t>();
    });
  }

  // Writes as fast as the API server answers, but pauses for `gap` after each turn.
  void Change(std::string_view name, int at_once, absl::Duration gap) {
    Measure(name, [&] {
      std::vector<int64_t> versions;
      for (const absl::Time end = absl::Now() + kChangingTime; absl::Now() < end; absl::SleepFor(gap))
        std::ranges::copy(Write(at_once), std::back_inserter(versions));
      return versions;
    });
  }

  void ChangeBesideAStalledSubscriber() {
    Subscriber stalled(channels_.back());
    Change("The same, and one more that reads nothing", kWritesAtOnce, absl::ZeroDuration());
    stalled.Read();
    stalled.arrivals.Of(newest_);
  }

 private:
  // Creates the next objects, and once all exist changes them in turn. Returns their resource versions.
  std::vector<int64_t> Write(int count) {
    std::vector<kube::Call> calls;
    for (; count > 0; --count, ++written_) {
      const kube::Ref ref = {kWatched.gvk, kWatched.ns, fmt::format("settings-{:06}", written_ % objects_)};
      calls.push_back((written_ < objects_ ? kube::Create : kube::Replace)(
          ref,
          fmt::format(
              R"({{"metadata": {{"name": "{}", "labels": {{"app": "load"}}}}, "data": {{"n": "{:0200}"}}}})",
              ref.name, written_)));
    }
    std::vector<int64_t> versions;
    for (const absl::StatusOr<std::string>& reply : test::Admin().SendAll(std::move(calls))) {
      versions.push_back(ParseInteger<int64_t>(kube::ReadObject(reply.value())->resource_version).value());
      newest_ = std::max(newest_, versions.back());
    }
    return versions;
  }

  // Prints a row for `act`, which returns the versions that it wrote, once every subscriber is up to date.
  void Measure(std::string_view name, const std::function<std::vector<int64_t>()>& act) {
    const Meter meter("watcher");
    const absl::Time start = absl::Now();
    const std::vector<int64_t> versions = act();
    for (Subscriber& subscriber : subscribers_) subscriber.arrivals.Of(newest_);
    const double seconds = absl::ToDoubleSeconds(absl::Now() - start);
    const absl::Duration cpu = meter.Cpu();
    size_t delivered = 0;
    std::vector<absl::Duration> delays;
    for (Subscriber& subscriber : subscribers_) {
      delivered += subscriber.arrivals.TakeChanges();
      for (const int64_t version : versions)
        delays.push_back(subscriber.arrivals.Of(version) - direct_.Of(version));
    }
    fmt::print("| {} | {:.2f} | {:.0f} | {:.0f} | {} | {} | {:.2f} | {} | {} |\n", name, seconds,
               static_cast<double>(versions.size()) / seconds, static_cast<double>(delivered) / seconds,
               Percentile(delays, 50), Percentile(delays, 99),
               absl::ToDoubleMicroseconds(cpu) / static_cast<double>(delivered), meter.ResidentMib(),
               meter.PeakMib());
  }

  const int objects_;
  const std::vector<std::shared_ptr<grpc::Channel>> channels_;
  int written_ = 0;
  int64_t newest_ = 0;
  std::deque<Subscriber> subscribers_;
  Arrivals direct_;
  std::jthread direct_watch_;
};

}  // namespace

void TimeWatcher(int objects) {
  constexpr absl::Duration kCalm = absl::Milliseconds(20);
  Crowd crowd(objects);
  fmt::print("{} ConfigMaps, each with 200 bytes of data. Without them the watcher holds {} MiB.\n", objects,
             Meter("watcher").ResidentMib());
  PrintHeading({"Watcher", "Seconds", "Writes a second", "Events delivered a second",
                "Added delay: median, ms", "99th percentile, ms", "CPU a delivery, µs", "Memory, MiB",
                "Its peak"});
  crowd.Join("The first subscriber's snapshot", 1);
  crowd.Change("1 subscriber, one write at a time", 1, kCalm);
  crowd.Change("1 subscriber, all the writes that the API server takes", kWritesAtOnce, absl::ZeroDuration());
  crowd.Join("99 more snapshots at once", kSubscribers - 1);
  crowd.Change("100 subscribers, one write at a time", 1, kCalm);
  crowd.Change("100 subscribers, all the writes that the API server takes", kWritesAtOnce,
               absl::ZeroDuration());
  crowd.ChangeBesideAStalledSubscriber();
}

}  // namespace chandler::load
