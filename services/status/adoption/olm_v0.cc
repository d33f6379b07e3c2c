#include "services/status/adoption/olm_v0.h"

#include <condition_variable>
#include <mutex>

#include <spdlog/spdlog.h>

#include "libs/common/controller/pass.h"
#include "libs/olm_v0/csv.h"

namespace chandler::adoption {
namespace {

// Lets listeners, which must not block, wake a thread that may.
class Bell {
 public:
  void Ring() {
    const std::lock_guard lock(mutex_);
    rung_ = true;
    changed_.notify_one();
  }

  // Returns false once `stop` is requested.
  bool Wait(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    return changed_.wait(lock, stop, [this] { return std::exchange(rung_, false); }) &&
           !stop.stop_requested();
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool rung_ = false;
};

// The Deployments of OLM v0's own controller, in any namespace.
struct Rivals {
  Rivals(const mirror::Channel& watcher, Bell& bell)
      : mirror(watcher, {.gvk = {"apps", "v1", "Deployment"}, .field_selector = "metadata.name=olm-operator"},
               {.fields = {"spec.replicas", "status.replicas"}}),
        on_change(mirror.OnChange([&bell](const mirror::Delta& /*delta*/) { bell.Ring(); })),
        on_state(mirror.OnState([&bell] { bell.Ring(); })) {}

  bool AnyRuns() const {
    return std::ranges::any_of(mirror.All(), [](const kube::ObjectPtr& deployment) {
      const json::Value fields = controller::FieldsOf(*deployment);
      return json::Integer(fields, "spec.replicas") > 0 || json::Integer(fields, "status.replicas") > 0;
    });
  }

  mirror::Mirror mirror;
  Subscription on_change;
  Subscription on_state;
};

}  // namespace

absl::StatusOr<OlmV0::Mode> OlmV0::ParseMode(std::string_view text) {
  if (text == "auto") return Mode::kAuto;
  if (text == "on") return Mode::kOn;
  if (text == "off") return Mode::kOff;
  return absl::InvalidArgumentError(fmt::format("--olm-v0-objects: {} is not auto, on or off", Quote(text)));
}

OlmV0::OlmV0(Mode mode, mirror::Channel watcher)
    : mode_(mode),
      watcher_(std::move(watcher)),
      // No object can have this name.
      csv_kind_(watcher_, {.gvk = olm_v0::kCsvKind, .field_selector = "metadata.name=-"}) {
  if (mode_ != Mode::kOff) thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
}

Subscription OlmV0::WhileActive(std::function<std::shared_ptr<void>()> start) {
  return std::make_shared<std::jthread>([this, start = std::move(start)](const std::stop_token& stop) {
    Bell bell;
    const Subscription on_change = Subscribe([&] { bell.Ring(); });
    std::shared_ptr<void> running;
    do {
      if (!active()) {
        running.reset();
      } else if (!running) {
        running = start();
      }
    } while (bell.Wait(stop));
  });
}

void OlmV0::Run(const std::stop_token& stop) {
  Bell bell;
  const Subscription on_state = csv_kind_.OnState([&] { bell.Ring(); });
  std::optional<Rivals> rivals;
  do {
    const mirror::State state = csv_kind_.state();
    if (state == mirror::State::kUnsynced) continue;
    if (state == mirror::State::kAbsent || mode_ == Mode::kOn) {
      rivals.reset();
      Set(state == mirror::State::kCurrent);
      continue;
    }
    if (!rivals) rivals.emplace(watcher_, bell);
    if (rivals->mirror.state() == mirror::State::kCurrent) Set(!rivals->AnyRuns());
  } while (bell.Wait(stop));
}

void OlmV0::Set(bool active) {
  if (active_.exchange(active) == active) return;
  spdlog::info(active ? "looking after OLM v0's objects"
                      : "leaving OLM v0's objects alone: olm-operator is running, or the CSV kind is gone");
  listeners_.Notify();
}

}  // namespace chandler::adoption
