#include "services/watcher/service.h"

#include <grpcpp/impl/codegen/proto_utils.h>

#include "chandler/watcher/v1/watcher.grpc.pb.h"
#include "libs/common/metrics/metrics.h"
#include "libs/common/server/convert.h"
#include "services/watcher/feeds.h"
#include "services/watcher/rights.h"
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
  explicit WatchStream(const absl::Status& refusal) : busy_(true) { Finish(server::ToGrpc(refusal)); }

  WatchStream(const Sources& sources, const access::Credential& credential, const v1::WatchRequest& request) {
    const std::set<std::string> fields(request.fields().begin(), request.fields().end());
    const kube::Query query = {{request.group(), request.version(), request.kind()},
                               request.namespace_(),
                               request.label_selector(),
                               request.field_selector()};
    const auto rights = std::make_shared<WatchRights>(sources.client, query);
    const auto open = [=, this, &feeds = sources.feeds, caller = sources.guard.NameOf(credential),
                       token = request.resume_token(),
                       projection = kube::Projection{{fields.begin(), fields.end()},
                                                     request.field_manager()}](const absl::Status& verdict) {
      if (!verdict.ok()) return End(verdict);
      const absl::StatusOr<std::shared_ptr<View>> view = feeds.Open(query, projection, caller);
      if (!view.ok()) return End(view.status());
      const bool sees_objects = rights->Open(*view);
      subscription_ = (*view)->Subscribe([this] { Advance(); });
      {
        const absl::MutexLock lock(&mutex_);
        view_ = *view;
        cursor_ = sees_objects ? view_->Open(token) : View::Cursor{.only_absence = true};
      }
      Advance();
    };
    attendance_ = sources.guard.Attend(credential, [rights] { return rights->Get(); }, open);
  }

  void OnWriteDone(bool ok) override {
    {
      const absl::MutexLock lock(&mutex_);
      busy_ = false;
      buffer_.Clear();
      if (!ok) end_.Update(Closed());
    }
    Advance();
  }

  void OnCancel() override { End(Closed()); }

  void OnDone() override {
    attendance_.reset();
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
  static absl::Status Closed() { return absl::UnavailableError("the stream was closed"); }

  void End(const absl::Status& cause) ABSL_LOCKS_EXCLUDED(mutex_) {
    {
      const absl::MutexLock lock(&mutex_);
      end_.Update(cause);
    }
    Advance();
  }

  void Advance() ABSL_LOCKS_EXCLUDED(mutex_) {
    const absl::MutexLock lock(&mutex_);
    if (busy_ || (end_.ok() && !view_)) return;
    const absl::StatusOr<std::string> batch = end_.ok() ? view_->Next(cursor_) : end_;
    if (batch.ok() && batch->empty()) return;
    busy_ = true;
    if (!batch.ok()) return Finish(server::ToGrpc(batch.status()));
    const grpc::Slice slice(*batch);
    buffer_ = grpc::ByteBuffer(&slice, 1);
    StartWrite(&buffer_);
  }

  absl::Mutex mutex_;
  std::shared_ptr<View> view_ ABSL_GUARDED_BY(mutex_);  // Null until the caller is cleared.
  View::Cursor cursor_ ABSL_GUARDED_BY(mutex_);
  grpc::ByteBuffer buffer_ ABSL_GUARDED_BY(mutex_);
  bool busy_ ABSL_GUARDED_BY(mutex_) = false;  // Writing, or finished.
  absl::Status end_ ABSL_GUARDED_BY(mutex_);
  Subscription subscription_;
  Subscription attendance_;
};

// Raw, because the views hold responses that are serialised already.
class WatcherService : public v1::WatcherService::WithRawCallbackMethod_Watch<v1::WatcherService::Service> {
 public:
  explicit WatcherService(Sources sources) : sources_(std::move(sources)) {}

  grpc::ServerWriteReactor<grpc::ByteBuffer>* Watch(grpc::CallbackServerContext* context,
                                                    const grpc::ByteBuffer* bytes) override {
    WatchStream::OpenStreams().Increment();
    v1::WatchRequest request;
    grpc::ByteBuffer consumed = *bytes;
    if (bytes->Length() > kMaxRequestBytes ||
        !grpc::SerializationTraits<v1::WatchRequest>::Deserialize(&consumed, &request).ok()) {
      return new WatchStream(absl::InvalidArgumentError("the request is malformed or over 64 KiB"));
    }
    const absl::Status validity = Validate(request);
    return validity.ok() ? new WatchStream(sources_, access::Credential::Of(*context), request)
                         : new WatchStream(validity);
  }

 private:
  const Sources sources_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeService(Sources sources) {
  return std::make_unique<WatcherService>(std::move(sources));
}

}  // namespace chandler::watcher
