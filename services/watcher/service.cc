#include "services/watcher/service.h"

#include <grpcpp/impl/codegen/proto_utils.h>

#include "chandler/watcher/v1/watcher.grpc.pb.h"
#include "libs/common/metrics/metrics.h"
#include "libs/common/server/following_stream.h"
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

class ViewSource final : public server::StreamSource<grpc::ByteBuffer> {
 public:
  ViewSource(const Sources& sources, const v1::WatchRequest& request, std::string caller)
      : feeds_(sources.feeds),
        query_{{request.group(), request.version(), request.kind()},
               request.namespace_(),
               request.label_selector(),
               request.field_selector()},
        resume_token_(request.resume_token()),
        caller_(std::move(caller)),
        rights_(std::make_shared<WatchRights>(sources.client, query_)) {
    const std::set<std::string> fields(request.fields().begin(), request.fields().end());
    projection_ = {{fields.begin(), fields.end()}, request.field_manager()};
    OpenStreams().Increment();
  }
  ~ViewSource() override { OpenStreams().Decrement(); }

  access::Guard::Needs Needs() const {
    return [rights = rights_] { return rights->Get(); };
  }

  absl::StatusOr<Subscription> Open(std::function<void()> wake) override {
    ASSIGN_OR_RETURN(view_, feeds_.Open(query_, projection_, caller_));
    cursor_ = rights_->Open(view_) ? view_->Open(resume_token_) : View::Cursor{.only_absence = true};
    wake_ = std::move(wake);
    return view_->Subscribe(wake_);
  }

  absl::StatusOr<bool> Next(grpc::ByteBuffer& response) override {
    ASSIGN_OR_RETURN(const std::string batch, view_->Next(cursor_));
    if (batch.empty()) return false;
    if (cursor_.has_more) wake_();
    const grpc::Slice slice(batch);
    grpc::ByteBuffer(&slice, 1).Swap(&response);
    return true;
  }

 private:
  static prometheus::Gauge& OpenStreams() {
    static prometheus::Gauge& gauge =
        metrics::Gauges("chandler_watcher_streams", "Watch calls in progress.").Add({});
    return gauge;
  }

  Feeds& feeds_;
  const kube::Query query_;
  kube::Projection projection_;
  const std::string resume_token_;
  const std::string caller_;
  const std::shared_ptr<WatchRights> rights_;
  std::shared_ptr<View> view_;
  View::Cursor cursor_;
  std::function<void()> wake_;
};

// Raw, because the views hold responses that are serialised already.
class WatcherService : public v1::WatcherService::WithRawCallbackMethod_Watch<v1::WatcherService::Service> {
 public:
  explicit WatcherService(Sources sources) : sources_(std::move(sources)) {}

  grpc::ServerWriteReactor<grpc::ByteBuffer>* Watch(grpc::CallbackServerContext* context,
                                                    const grpc::ByteBuffer* bytes) override {
    using WatchStream = server::FollowingStream<grpc::ByteBuffer>;
    v1::WatchRequest request;
    grpc::ByteBuffer consumed = *bytes;
    if (bytes->Length() > kMaxRequestBytes ||
        !grpc::SerializationTraits<v1::WatchRequest>::Deserialize(&consumed, &request).ok()) {
      return new WatchStream(absl::InvalidArgumentError("the request is malformed or over 64 KiB"));
    }
    if (const absl::Status validity = Validate(request); !validity.ok()) return new WatchStream(validity);
    access::Credential credential = access::Credential::Of(*context);
    auto source = std::make_unique<ViewSource>(sources_, request, sources_.guard.NameOf(credential));
    access::Guard::Needs needs = source->Needs();
    return new WatchStream(std::move(source), senders_, sources_.guard, std::move(credential),
                           std::move(needs));
  }

 private:
  const Sources sources_;
  access::Lane senders_{2, 100'000};
};

}  // namespace

std::unique_ptr<grpc::Service> MakeService(Sources sources) {
  return std::make_unique<WatcherService>(std::move(sources));
}

}  // namespace chandler::watcher
