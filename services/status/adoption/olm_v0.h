#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string_view>
#include <thread>

#include "libs/common/json/json.h"
#include "libs/common/mirror/mirror.h"

namespace chandler::adoption {

inline const kube::Gvk kCsvKind = {"operators.coreos.com", "v1alpha1", "ClusterServiceVersion"};
inline constexpr char kCopiedFromLabel[] = "olm.copiedFrom";

// Whether a CSV only advertises one in another namespace. `fields` must include status.reason.
bool IsCopiedCsv(const kube::Object& csv, const json::Value& fields);

// Tells whether the controllers for OLM v0's objects should act. They never do on a cluster without the
// CSV kind, and nothing is watched there. Thread-safe.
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
  std::atomic<bool> active_ = false;
  Listeners<> listeners_;
  std::jthread thread_;
};

}  // namespace chandler::adoption
