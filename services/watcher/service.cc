#include "services/watcher/service.h"

#include <grpcpp/impl/codegen/proto_utils.h>

#include "chandler/watcher/v1/watcher.grpc.pb.h"
#include "libs/common/metrics/metrics.h"
#include "libs/common/server/convert.h"
#include "services/watcher/feeds.h"
#include "services/watcher/secrets.h"

namespace chandler::watcher {
namespace {

constexpr int kMaxFields = 64;
constexpr size_t kMaxPathParts = 32;
constexpr size_t kMaxRequestBytes = size_t{64} << 10;

absl::Status Validate(const v1::WatchRequest& request) {
  if (request.kind().empty()) return absl::InvalidArgumentError("kind is required");
  for (const auto& [field, value] : {std::pair{"group", request.group()},
                                     {"version", request.version()},
                                     {"namespace", request.namespace_()}}) {
    if (value.empty() || kube::IsPathSegment(value)) continue;
    return absl::InvalidArgumentError(fmt::format("{} {} is not a valid name", field, Quote(value)));
  }
  if (request.fields_size() > kMaxFields) {
    return absl::InvalidArgumentError(fmt::format("fields has more than {} paths", kMaxFields));
  }
  for (const std::string& path : request.fields()) {
    const std::vector<std::string_view> parts = Split(path, '.');
    if (parts.size() <= kMaxPathParts && std::ranges::none_of(parts, &std::string_view::empty)) continue;
    return absl::InvalidArgumentError(
        fmt::format("fields: {} is not a dotted path of at most {} parts", Quote(path), kMaxPathParts));
  }
  if (IsSecret({request.group(), "", request.kind()}) && !request.fields().empty()) {
    return absl::InvalidArgumentError("fields must be empty for Secrets, which travel as metadata only");
  }
  return absl::OkStatus();
}

// One call. It has at most one write outstanding, and fetches the next from its view when that is done.
class WatchStream : public grpc::ServerWriteReactor<grpc::ByteBuffer> {
 public:
  explicit WatchStream(const absl::Status& refusal) { Finish(server::ToGrpc(refusal)); }

  WatchStream(std::shared_ptr<View> view, std::string_view resume_token)
      : view_(std::move(view)), cursor_(view_->Open(resume_token)) {
    subscription_ = view_->Subscribe([this] { Advance(); });
    Advance();
  }

  void OnWriteDone(bool ok) override {
    {
      const absl::MutexLock lock(&mutex_);
      busy_ = false;
      cancelled_ = cancelled_ || !ok;
      buffer_.Clear();
    }
    Advance();
  }

  void OnCancel() override {
    {
      const absl::MutexLock lock(&mutex_);
      cancelled_ = true;
    }
    if (view_) Advance();
  }

  void OnDone() override {
    subscription_.reset();
    OpenStreams().Decrement();
    delete this;
  }

  static prometheus::Gauge& OpenStreams() {
    static prometheus::Gauge& gauge =
        metrics::Gauges("chandler_watcher_streams", "Watch calls in progress.").Add({});
    return gauge;
  }

 private:
  void Advance() ABSL_LOCKS_EXCLUDED(mutex_) {
    const absl::MutexLock lock(&mutex_);
    if (busy_) return;
    const absl::StatusOr<std::string> batch =
        cancelled_ ? absl::UnavailableError("the stream was closed") : view_->Next(cursor_);
    if (batch.ok() && batch->empty()) return;
    busy_ = true;
    if (!batch.ok()) return Finish(server::ToGrpc(batch.status()));
    const grpc::Slice slice(*batch);
    buffer_ = grpc::ByteBuffer(&slice, 1);
    StartWrite(&buffer_);
  }

  const std::shared_ptr<View> view_;
  absl::Mutex mutex_;
  View::Cursor cursor_ ABSL_GUARDED_BY(mutex_);
  grpc::ByteBuffer buffer_ ABSL_GUARDED_BY(mutex_);
  bool busy_ ABSL_GUARDED_BY(mutex_) = false;  // Writing, or finished.
  bool cancelled_ ABSL_GUARDED_BY(mutex_) = false;
  Subscription subscription_;
};

// Raw, because the views hold responses that are serialised already.
class WatcherService : public v1::WatcherService::WithRawCallbackMethod_Watch<v1::WatcherService::Service> {
 public:
  explicit WatcherService(Feeds& feeds) : feeds_(feeds) {}

  grpc::ServerWriteReactor<grpc::ByteBuffer>* Watch(grpc::CallbackServerContext* /*context*/,
                                                    const grpc::ByteBuffer* bytes) override {
    WatchStream::OpenStreams().Increment();
    v1::WatchRequest request;
    grpc::ByteBuffer consumed = *bytes;
    if (bytes->Length() > kMaxRequestBytes ||
        !grpc::SerializationTraits<v1::WatchRequest>::Deserialize(&consumed, &request).ok()) {
      return new WatchStream(absl::InvalidArgumentError("the request is malformed or over 64 KiB"));
    }
    absl::StatusOr<std::shared_ptr<View>> view = Open(request);
    return view.ok() ? new WatchStream(*std::move(view), request.resume_token())
                     : new WatchStream(view.status());
  }

 private:
  absl::StatusOr<std::shared_ptr<View>> Open(const v1::WatchRequest& request) {
    RETURN_IF_ERROR(Validate(request));
    const std::set<std::string> fields(request.fields().begin(), request.fields().end());
    return feeds_.Open({{request.group(), request.version(), request.kind()},
                        request.namespace_(),
                        request.label_selector(),
                        request.field_selector()},
                       {{fields.begin(), fields.end()}, request.field_manager()});
  }

  Feeds& feeds_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeService(Feeds& feeds) { return std::make_unique<WatcherService>(feeds); }

}  // namespace chandler::watcher
