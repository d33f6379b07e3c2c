#include "libs/common/mirror/mirror.h"

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <spdlog/spdlog.h>

#include "chandler/watcher/v1/watcher.grpc.pb.h"
#include "libs/common/base/waiting.h"
#include "libs/common/metrics/metrics.h"

namespace chandler::mirror {
namespace {

constexpr Backoff kStreamBackoff = {absl::Milliseconds(50), absl::Seconds(1)};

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

Mirror::Mirror(Channel watcher, kube::Query query, kube::Projection projection, Indexer indexer)
    : Store(std::move(indexer)),
      watcher_(std::move(watcher)),
      query_(std::move(query)),
      projection_(std::move(projection)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

Subscription Mirror::OnChange(const std::function<void(const Delta&)>& listener) {
  Subscription subscription = change_listeners_.Add(listener);
  for (kube::ObjectPtr& object : All()) listener({.after = std::move(object)});
  return subscription;
}

void Mirror::Run(const std::stop_token& stop) {
  watcher::v1::WatcherService::Stub stub(watcher_);
  watcher::v1::WatchRequest request = RequestFor(query_, projection_);
  metrics::StateCount count("chandler_mirrors", "Copies of the watcher's streams.",
                            {"unsynced", "current", "absent"});
  const auto announce = [&] {
    const State now = state();
    count.Set(now == State::kCurrent ? "current" : now == State::kAbsent ? "absent" : "unsynced");
    state_listeners_.Notify();
  };
  int failures = 0;
  do {
    grpc::ClientContext context;
    const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
    const auto stream = stub.Watch(&context, request);
    while (true) {
      watcher::v1::WatchResponse response;  // Not reused, so that a large batch is not kept.
      if (!stream->Read(&response)) break;
      failures = 0;
      const State before = state();
      for (const Delta& delta : Take(response)) change_listeners_.Notify(delta);
      if (state() != before) announce();
      if (!response.resume_token().empty()) request.set_resume_token(response.resume_token());
    }
    const grpc::Status status = stream->Finish();
    if (stop.stop_requested()) return;
    if (++failures == 1)
      spdlog::info("no stream of {} from the watcher: {}", gvk().kind, status.error_message());
    const bool unreachable = status.error_code() == grpc::StatusCode::UNAVAILABLE;
    Disconnect(unreachable ? "the watcher cannot be reached" : status.error_message());
    announce();
  } while (SleepFor(kStreamBackoff.After(failures), stop));
}

}  // namespace chandler::mirror
