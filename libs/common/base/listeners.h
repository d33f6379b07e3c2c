#pragma once

#include <functional>
#include <list>
#include <memory>

#include <absl/synchronization/mutex.h>

namespace chandler {

// Ends a listener's calls when it is destroyed, which must happen before their source is.
using Subscription = std::shared_ptr<void>;

// Callbacks that hear of a change. They must not block, add or remove listeners. Thread-safe.
template <typename... Arguments>
class Listeners {
 public:
  [[nodiscard]] Subscription Add(std::function<void(Arguments...)> listener) {
    const absl::MutexLock lock(&mutex_);
    const auto place = listeners_.insert(listeners_.end(), std::move(listener));
    return {nullptr, [this, place](void* /*nothing*/) {
              const absl::MutexLock erasing(&mutex_);
              listeners_.erase(place);
            }};
  }

  void Notify(Arguments... arguments) const {
    const absl::MutexLock lock(&mutex_);
    for (const auto& listener : listeners_) listener(arguments...);
  }

 private:
  mutable absl::Mutex mutex_;
  std::list<std::function<void(Arguments...)>> listeners_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace chandler
