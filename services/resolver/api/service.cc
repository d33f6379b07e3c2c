#include "services/resolver/api/service.h"

#include "chandler/resolver/v1/resolver.grpc.pb.h"
#include "libs/common/server/convert.h"
#include "libs/rpc_rights/table.h"
#include "services/resolver/api/faults.h"
#include "services/resolver/api/slow_calls.h"

namespace chandler::api {
namespace {

// Clients refuse trailers over 8 KiB. The message travels twice, once percent-encoded and once in base64.
constexpr size_t kMaxMessageBytes = 1200;
constexpr size_t kMaxFailureBytes = 1500;

// A pull mostly waits. The others each keep a core or the API server busy and hold up to a whole bundle, so
// more at once would finish no sooner.
constexpr int kMaxPulls = 32;
constexpr int kMaxPreviews = 8;
constexpr int kMaxComputations = 8;

grpc::Status WithDetails(const absl::Status& status) {
  std::optional<v1::Failure> failure = FailureOf(status);
  if (!failure) {
    return server::ToGrpc({status.code(), ToAbsl(CutAtCharacter(Message(status), 2 * kMaxMessageBytes))});
  }
  if (failure->ByteSizeLong() > kMaxFailureBytes) {
    failure->set_subject(std::string(CutAtCharacter(failure->subject(), kMaxFailureBytes / 2)));
    for (v1::Cause& cause : *failure->mutable_causes()) {
      cause.clear_subject();
      cause.clear_options();
    }
  }
  v1::StatusDetails details;
  details.set_code(status.raw_code());
  details.set_message(std::string(CutAtCharacter(Message(status), kMaxMessageBytes)));
  details.add_details()->PackFrom(*failure);
  return {static_cast<grpc::StatusCode>(details.code()), details.message(), details.SerializeAsString()};
}

class Service final : public v1::ResolverService::CallbackService {
 public:
  Service(const select::CatalogHolder& catalogs, BundlePuller pull, Previewer preview,
          const access::Guard* guard)
      : catalogs_(catalogs),
        guard_(guard == nullptr ? open_ : *guard),
        pull_(std::move(pull)),
        preview_(std::move(preview)) {}

  grpc::ServerUnaryReactor* Resolve(grpc::CallbackServerContext* context, const v1::ResolveRequest* request,
                                    v1::ResolveResponse* response) override {
    return Reply(*context, Ask(api::Resolve, *request, *response));
  }

  grpc::ServerUnaryReactor* Solve(grpc::CallbackServerContext* context, const v1::SolveRequest* request,
                                  v1::SolveResponse* response) override {
    return Queue(computations_, *context, *request,
                 [=, this](const std::stop_token& /*stop*/) { return Ask(api::Solve, *request, *response); });
  }

  grpc::ServerUnaryReactor* ListCatalogs(grpc::CallbackServerContext* context,
                                         const v1::ListCatalogsRequest* request,
                                         v1::ListCatalogsResponse* response) override {
    return Reply(*context, Ask(api::ListCatalogs, *request, *response));
  }

  grpc::ServerUnaryReactor* ListPackages(grpc::CallbackServerContext* context,
                                         const v1::ListPackagesRequest* request,
                                         v1::ListPackagesResponse* response) override {
    return Reply(*context, Ask(api::ListPackages, *request, *response));
  }

  grpc::ServerUnaryReactor* ListBundles(grpc::CallbackServerContext* context,
                                        const v1::ListBundlesRequest* request,
                                        v1::ListBundlesResponse* response) override {
    return Reply(*context, Ask(api::ListBundles, *request, *response));
  }

  grpc::ServerUnaryReactor* ListFaults(grpc::CallbackServerContext* context,
                                       const v1::ListFaultsRequest* request,
                                       v1::ListFaultsResponse* response) override {
    return Queue(computations_, *context, *request, [=, this](const std::stop_token& /*stop*/) {
      return Ask(std::bind_front(&FaultLister::List, &faults_), *request, *response);
    });
  }

  grpc::ServerUnaryReactor* Render(grpc::CallbackServerContext* context, const v1::RenderRequest* request,
                                   v1::RenderResponse* response) override {
    if (!request->has_catalog_bundle()) {
      return Queue(computations_, *context, *request, [=](const std::stop_token& stop) {
        return api::Render(select::CatalogList({}), {}, stop, *request, *response);
      });
    }
    return Queue(pulls_, *context, *request, [=, this](const std::stop_token& stop) {
      RETURN_IF_ERROR(Installer(*context));
      return Ask(api::Render, pull_, stop, *request, *response);
    });
  }

  grpc::ServerUnaryReactor* CheckCrd(grpc::CallbackServerContext* context, const v1::CheckCrdRequest* request,
                                     v1::CheckCrdResponse* response) override {
    return Queue(computations_, *context, *request,
                 [=](const std::stop_token& /*stop*/) { return api::CheckCrd(*request, *response); });
  }

  grpc::ServerUnaryReactor* Preview(grpc::CallbackServerContext* context, const v1::PreviewRequest* request,
                                    v1::PreviewResponse* response) override {
    if (!preview_) return nullptr;
    return Queue(previews_, *context, *request, [=, this](const std::stop_token& stop) -> absl::Status {
      ASSIGN_OR_RETURN(const kube::User caller, Installer(*context));
      return Ask(preview_, caller, stop, *request, *response);
    });
  }

 private:
  // A pull spends Chandler's registry logins, so it takes the right to install.
  absl::StatusOr<kube::User> Installer(const grpc::CallbackServerContext& context) const {
    return guard_.Require(access::Credential::Of(context), rpc_rights::kInstall);
  }

  // Calls `answer` with the present catalogs, and then the arguments.
  template <typename Function, typename... Arguments>
  absl::Status Ask(const Function& answer, Arguments&... arguments) const {
    const std::shared_ptr<const select::CatalogList> catalogs = catalogs_.Get();
    if (catalogs == nullptr) return absl::UnavailableError("the resolver has not listed the catalogs yet");
    return answer(*catalogs, arguments...);
  }

  static grpc::ServerUnaryReactor* Reply(grpc::CallbackServerContext& context, const absl::Status& status) {
    grpc::ServerUnaryReactor* reactor = context.DefaultReactor();
    reactor->Finish(WithDetails(status));
    return reactor;
  }

  grpc::ServerUnaryReactor* Queue(SlowCalls& calls, const grpc::CallbackServerContext& context,
                                  const google::protobuf::Message& request,
                                  std::function<absl::Status(const std::stop_token&)> work) const {
    return calls.Start(
        guard_.NameOf(access::Credential::Of(context)), request.ByteSizeLong(),
        [work = std::move(work)](const std::stop_token& stop) { return WithDetails(work(stop)); });
  }

  const select::CatalogHolder& catalogs_;
  const access::Guard open_;
  const access::Guard& guard_;
  const BundlePuller pull_;
  const Previewer preview_;
  FaultLister faults_;
  SlowCalls pulls_{kMaxPulls};  // Apart, so that a stalled registry delays no call that needs none.
  SlowCalls previews_{kMaxPreviews};
  SlowCalls computations_{kMaxComputations};
};

}  // namespace

std::unique_ptr<grpc::Service> MakeResolverService(const select::CatalogHolder& catalogs, BundlePuller pull,
                                                   Previewer preview, const access::Guard* guard) {
  return std::make_unique<Service>(catalogs, std::move(pull), std::move(preview), guard);
}

}  // namespace chandler::api
