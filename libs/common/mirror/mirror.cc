#include "libs/common/mirror/mirror.h"

#include <thread>

#include <grpcpp/alarm.h>
#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <spdlog/spdlog.h>

#include "chandler/watcher/v1/watcher.grpc.pb.h"
#include "libs/common/base/waiting.h"
#include "libs/common/metrics/metrics.h"

namespace chandler::mirror {
namespace {

constexpr Backoff kStreamBackoff = {absl::Milliseconds(50), absl::Seconds(1)};

using Continuation = std::function<void(bool ok)>;

// One thread serves every mirror for as long as the process lives. The callback API would not do: in gRPC
// 1.51 its threads nap for 100 ms after each idle second.
grpc::CompletionQueue* SharedQueue() {
  static grpc::CompletionQueue* const queue = [] {
    auto* made = new grpc::CompletionQueue;
    std::thread([made] {
      void* tag = nullptr;
      bool ok = false;
      while (made->Next(&tag, &ok)) std::exchange(*static_cast<Continuation*>(tag), nullptr)(ok);
    }).detach();
    return made;
  }();
  return queue;
}

watcher::v1::WatchRequest RequestFor(const kube::Query& query, const kube::Projection& projection) {
  watcher::v1::WatchRequest request;
  request.set_group(query.gvk.group);
  request.set_version(query.gvk.version);
  request.set_kind(query.gvk.kind);
  request.set_namespace_(query.ns);
  request.set_label_selector(query.label_selector);
  request.set_field_selector(query.field_selector);
  request.mutable_fields()->Add(projection.fields.begin(), projection.fields.end());
  request.set_field_manager(projection.field_manager);
  return request;
}

}  // namespace

// Connects, reads until the stream breaks, pauses and connects again. One step is pending at any time.
class Mirror::Stream {
 public:
  Stream(Mirror& mirror, const Channel& watcher)
      : mirror_(mirror), stub_(watcher), request_(RequestFor(mirror.query_, mirror.projection_)) {
    Connect(true);
  }

  ~Stream() {
    const absl::MutexLock lock(&mutex_);
    is_stopping_ = true;
    context_->TryCancel();
    if (pause_) pause_->Cancel();
    mutex_.Await(absl::Condition(&has_stopped_));
  }

 private:
  void* Then(void (Stream::*step)(bool)) { return &(next_ = std::bind_front(step, this)); }

  void Connect(bool /*ok*/) ABSL_LOCKS_EXCLUDED(mutex_) {
    const absl::MutexLock lock(&mutex_);
    has_stopped_ = is_stopping_;
    if (has_stopped_) return;
    reader_.reset();  // It lives in the context's memory.
    reader_ = stub_.PrepareAsyncWatch(&context_.emplace(), request_, SharedQueue());
    reader_->StartCall(Then(&Stream::Read));
  }

  void Read(bool ok) {
    if (!ok) return reader_->Finish(&status_, Then(&Stream::Pause));
    // Not reused, so that a large batch is not kept.
    reader_->Read(&response_.emplace(), Then(&Stream::Take));
  }

  void Take(bool ok) {
    if (ok && response_) {
      failures_ = 0;
      const State before = mirror_.state();
      for (const Delta& delta : mirror_.Take(*response_)) mirror_.change_listeners_.Notify(delta);
      if (mirror_.state() != before) Announce();
      if (!response_->resume_token().empty()) request_.set_resume_token(response_->resume_token());
    }
    Read(ok);
  }

  void Pause(bool /*ok*/) ABSL_LOCKS_EXCLUDED(mutex_) {
    const absl::MutexLock lock(&mutex_);
    has_stopped_ = is_stopping_;
    if (has_stopped_) return;
    if (++failures_ == 1)
      spdlog::info("no stream of {} from the watcher: {}", mirror_.gvk().kind, status_.error_message());
    const bool unreachable = status_.error_code() == grpc::StatusCode::UNAVAILABLE;
    mirror_.Disconnect(unreachable ? "the watcher cannot be reached" : status_.error_message());
    Announce();
    pause_.emplace().Set(SharedQueue(), absl::ToChronoTime(absl::Now() + kStreamBackoff.After(failures_)),
                         Then(&Stream::Connect));
  }

  void Announce() {
    const State now = mirror_.state();
    count_.Set(now == State::kCurrent ? "current" : now == State::kAbsent ? "absent" : "unsynced");
    mirror_.state_listeners_.Notify();
  }

  Mirror& mirror_;
  watcher::v1::WatcherService::Stub stub_;
  watcher::v1::WatchRequest request_;
  metrics::StateCount count_{
      "chandler_mirrors", "Copies of the watcher's streams.", {"unsynced", "current", "absent"}};
  Continuation next_;
  int failures_ = 0;
  std::optional<watcher::v1::WatchResponse> response_;
  grpc::Status status_;

  absl::Mutex mutex_;
  bool is_stopping_ ABSL_GUARDED_BY(mutex_) = false;
  bool has_stopped_ ABSL_GUARDED_BY(mutex_) = false;
  std::optional<grpc::Alarm> pause_ ABSL_GUARDED_BY(mutex_);
  std::optional<grpc::ClientContext> context_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<grpc::ClientAsyncReader<watcher::v1::WatchResponse>> reader_;
};

Mirror::Mirror(const Channel& watcher, kube::Query query, kube::Projection projection, Indexer indexer)
    : Store(std::move(indexer)),
      query_(std::move(query)),
      projection_(std::move(projection)),
      stream_(std::make_unique<Stream>(*this, watcher)) {}

Mirror::~Mirror() = default;

Subscription Mirror::OnChange(const std::function<void(const Delta&)>& listener) {
  Subscription subscription = change_listeners_.Add(listener);
  for (kube::ObjectPtr& object : All()) listener({.after = std::move(object)});
  return subscription;
}

}  // namespace chandler::mirror
