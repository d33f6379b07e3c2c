#pragma once

#include <functional>
#include <string>
#include <thread>

#include <absl/synchronization/mutex.h>

#include "libs/common/kube/follow.h"

namespace chandler::bench {

// Watches objects as the administrator, and knows since when each has been in its present state.
class Witness : private kube::Follower {
 public:
  using StateOf = std::function<std::string(const json::Value& object)>;

  // Returns once the watch is open. A deleted object's state is "".
  Witness(kube::Query query, StateOf state_of);

  // These return the time at which the object got there, and throw if it does not.
  absl::Time Await(const std::string& name, const std::string& state);
  absl::Time AwaitOtherThan(const std::string& name, const std::string& state);

 private:
  struct Sighting {
    std::string state;
    absl::Time since;
  };

  absl::Time AwaitThat(const std::string& name, const std::function<bool(const std::string&)>& is_wanted);
  absl::Status Note(std::string_view text, bool exists);

  void OnWatching() override;
  absl::Status OnChanged(std::string_view text) override { return Note(text, true); }
  absl::Status OnDeleted(std::string_view text) override { return Note(text, false); }

  const StateOf state_of_;
  absl::Mutex mutex_;
  bool is_watching_ ABSL_GUARDED_BY(mutex_) = false;
  StringMap<Sighting> sightings_ ABSL_GUARDED_BY(mutex_);
  std::jthread thread_;
};

}  // namespace chandler::bench
