#include "libs/common/controller/events.h"

#include <spdlog/spdlog.h>

#include "libs/common/base/clock.h"
#include "libs/common/json/json.h"

namespace chandler::controller {
namespace {

constexpr size_t kMaxWaitingEvents = 1000;
constexpr size_t kMaxNoteBytes = 1024;  // The API server's limit.
constexpr absl::Duration kRepeatWindow = absl::Minutes(5);

}  // namespace

Events::Events(kube::Client& client, std::string controller)
    : client_(client),
      controller_(std::move(controller)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void Events::Record(Event event) {
  const absl::Time now = absl::Now();
  const absl::MutexLock lock(&mutex_);
  if (now > swept_ + kRepeatWindow) {
    swept_ = now;
    absl::erase_if(latest_, [&](const auto& entry) { return now - entry.second.second > kRepeatWindow; });
  }
  auto& [note, time] = latest_[event.subject_uid];
  if (note == event.note && now - time <= kRepeatWindow) return;
  note = event.note;
  time = now;
  spdlog::log(event.is_warning ? spdlog::level::warn : spdlog::level::info, "{} {}: {}",
              event.subject.gvk.kind, event.subject.name, event.note);
  if (waiting_.size() < kMaxWaitingEvents) waiting_.push_back(std::move(event));
}

kube::Call Events::CallFor(const Event& event) const {
  const kube::Ref& subject = event.subject;
  const kube::Gvk gvk = {"events.k8s.io", "v1", "Event"};
  const json::Object body = {{"apiVersion", gvk.ApiVersion()},
                             {"kind", gvk.kind},
                             {"metadata", json::Object{{"generateName", subject.name + "-"}}},
                             {"eventTime", FormatMicroTime(absl::Now())},
                             {"type", event.is_warning ? "Warning" : "Normal"},
                             {"reportingController", controller_},
                             {"reportingInstance", controller_},
                             {"action", "Reconcile"},
                             {"reason", event.reason},
                             {"note", CutAtCharacter(event.note, kMaxNoteBytes)},
                             {"regarding", json::Object{{"apiVersion", subject.gvk.ApiVersion()},
                                                        {"kind", subject.gvk.kind},
                                                        {"namespace", subject.ns},
                                                        {"name", subject.name},
                                                        {"uid", event.subject_uid}}}};
  // The API server takes an Event about a cluster-scoped object in "default" only.
  return kube::Create({gvk, subject.ns.empty() ? "default" : subject.ns}, json::Serialize(body));
}

void Events::Run(const std::stop_token& stop) {
  const std::stop_callback wake(stop, [this] {
    const absl::MutexLock stopping(&mutex_);
    stopping_ = true;
  });
  const auto has_work = [this]()
                            ABSL_SHARED_LOCKS_REQUIRED(mutex_) { return stopping_ || !waiting_.empty(); };
  while (true) {
    Event event;
    {
      const absl::MutexLock lock(&mutex_, absl::Condition(&has_work));
      if (stopping_) return;
      event = std::move(waiting_.front());
      waiting_.pop_front();
    }
    kube::Call call = CallFor(event);
    call.stop = stop;
    if (const auto sent = client_.Send(std::move(call)); !sent.ok())
      spdlog::debug("dropped an Event: {}", sent.status());
  }
}

}  // namespace chandler::controller
