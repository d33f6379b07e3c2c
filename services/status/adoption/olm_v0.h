#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string_view>
#include <thread>

#include "libs/common/mirror/mirror.h"

namespace chandler::adoption {

// Tells whether the controllers for OLM v0's objects should act. They never do on a cluster without the
// CSV kind, and nothing else is watched there. Thread-safe.
class OlmV0 {
 public:
  enum class Mode {
    kAuto,  // Unless a Deployment named olm-operator has replicas.
    kOn,
    kOff,
  };

  // Reads the value of --olm-v0-objects.
  static absl::StatusOr<Mode> ParseMode(std::string_view text);

  OlmV0(Mode mode, mirror::Channel watcher);

  // Holds no object: its state tells whether the CSV kind exists.
  mirror::Mirror& csv_kind() { return csv_kind_; }

  // False until the answer is known. A break in the watcher's stream leaves it as it was.
  bool active() const { return active_; }

  // Calls `on_change`, which must not block, after `active` changes and until the result is destroyed.
  [[nodiscard]] Subscription Subscribe(std::function<void()> on_change) {
    return listeners_.Add(std::move(on_change));
  }

  // Calls `start` whenever `active` turns true, and destroys what it made when that turns false or the
  // result is destroyed. Both happen on a thread of their own, so they may block.
  [[nodiscard]] Subscription WhileActive(std::function<std::shared_ptr<void>()> start);

 private:
  void Run(const std::stop_token& stop);
  void Set(bool active);

  const Mode mode_;
  const mirror::Channel watcher_;
  mirror::Mirror csv_kind_;
  std::atomic<bool> active_ = false;
  Listeners<> listeners_;
  std::jthread thread_;
};

}  // namespace chandler::adoption
