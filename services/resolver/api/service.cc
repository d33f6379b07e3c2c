#include "services/resolver/api/service.h"

#include "chandler/resolver/v1/resolver.grpc.pb.h"
#include "libs/common/server/convert.h"
#include "libs/rpc_rights/table.h"
#include "services/resolver/api/slow_calls.h"

namespace chandler::api {
namespace {

// Clients refuse trailers over 8 KiB. The message travels twice, once percent-encoded and once in base64.
constexpr size_t kMaxMessageBytes = 1200;
constexpr size_t kMaxFailureBytes = 1500;

// A pull mostly waits, while the other slow calls each hold a core and up to a whole bundle.
constexpr int kMaxPulls = 32;
constexpr int kMaxComputations = 16;

absl::Status NoCatalogsYet() {
  return absl::UnavailableError("the resolver has not listed the catalogs yet");
}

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
    return Answer(api::Resolve, *context, *request, *response);
  }

  grpc::ServerUnaryReactor* Solve(grpc::CallbackServerContext* context, const v1::SolveRequest* request,
                                  v1::SolveResponse* response) override {
    return computations_.Start(
        NameOf(*context), [=, catalogs = catalogs_.Get()](const std::stop_token& /*stop*/) {
          return WithDetails(catalogs ? api::Solve(*catalogs, *request, *response) : NoCatalogsYet());
        });
  }

  grpc::ServerUnaryReactor* ListCatalogs(grpc::CallbackServerContext* context,
                                         const v1::ListCatalogsRequest* request,
                                         v1::ListCatalogsResponse* response) override {
    return Answer(api::ListCatalogs, *context, *request, *response);
  }

  grpc::ServerUnaryReactor* ListPackages(grpc::CallbackServerContext* context,
                                         const v1::ListPackagesRequest* request,
                                         v1::ListPackagesResponse* response) override {
    return Answer(api::ListPackages, *context, *request, *response);
  }

  grpc::ServerUnaryReactor* ListBundles(grpc::CallbackServerContext* context,
                                        const v1::ListBundlesRequest* request,
                                        v1::ListBundlesResponse* response) override {
    return Answer(api::ListBundles, *context, *request, *response);
  }

  grpc::ServerUnaryReactor* ListFaults(grpc::CallbackServerContext* context,
                                       const v1::ListFaultsRequest* request,
                                       v1::ListFaultsResponse* response) override {
    return computations_.Start(
        NameOf(*context), [=, catalogs = catalogs_.Get()](const std::stop_token& /*stop*/) {
          return WithDetails(catalogs ? api::ListFaults(*catalogs, *request, *response) : NoCatalogsYet());
        });
  }

  grpc::ServerUnaryReactor* Render(grpc::CallbackServerContext* context, const v1::RenderRequest* request,
                                   v1::RenderResponse* response) override {
    if (!request->has_catalog_bundle()) {
      return computations_.Start(NameOf(*context), [=](const std::stop_token& stop) {
        return WithDetails(api::Render(select::CatalogList({}), {}, stop, *request, *response));
      });
    }
    return pulls_.Start(NameOf(*context), [=, this, catalogs = catalogs_.Get()](const std::stop_token& stop) {
      if (const auto caller = Installer(*context); !caller.ok()) return WithDetails(caller.status());
      return WithDetails(catalogs ? api::Render(*catalogs, pull_, stop, *request, *response)
                                  : NoCatalogsYet());
    });
  }

  grpc::ServerUnaryReactor* CheckCrd(grpc::CallbackServerContext* context, const v1::CheckCrdRequest* request,
                                     v1::CheckCrdResponse* response) override {
    return computations_.Start(NameOf(*context), [=](const std::stop_token& /*stop*/) {
      return WithDetails(api::CheckCrd(*request, *response));
    });
  }

  grpc::ServerUnaryReactor* Preview(grpc::CallbackServerContext* context, const v1::PreviewRequest* request,
                                    v1::PreviewResponse* response) override {
    if (!preview_) return nullptr;
    return pulls_.Start(NameOf(*context), [=, this, catalogs = catalogs_.Get()](const std::stop_token& stop) {
      const absl::StatusOr<kube::User> caller = Installer(*context);
      if (!caller.ok()) return WithDetails(caller.status());
      return WithDetails(catalogs ? preview_(*catalogs, *caller, stop, *request, *response)
                                  : NoCatalogsYet());
    });
  }

 private:
  std::string NameOf(const grpc::CallbackServerContext& context) const {
    return guard_.NameOf(access::Credential::Of(context));
  }

  // A pull spends Chandler's registry logins, so it takes the right to install.
  absl::StatusOr<kube::User> Installer(const grpc::CallbackServerContext& context) const {
    return guard_.Require(access::Credential::Of(context), rpc_rights::kInstall);
  }

  template <typename Function, typename Request, typename Response>
  grpc::ServerUnaryReactor* Answer(Function answer, grpc::CallbackServerContext& context,
                                   const Request& request, Response& response) const {
    const std::shared_ptr<const select::CatalogList> catalogs = catalogs_.Get();
    const absl::Status status = catalogs == nullptr ? NoCatalogsYet() : answer(*catalogs, request, response);
    grpc::ServerUnaryReactor* reactor = context.DefaultReactor();
    reactor->Finish(WithDetails(status));
    return reactor;
  }

  const select::CatalogHolder& catalogs_;
  const access::Guard open_;
  const access::Guard& guard_;
  const BundlePuller pull_;
  const Previewer preview_;
  SlowCalls pulls_{kMaxPulls};  // Apart, so that a stalled registry delays no call that needs none.
  SlowCalls computations_{kMaxComputations};
};

}  // namespace

std::unique_ptr<grpc::Service> MakeResolverService(const select::CatalogHolder& catalogs, BundlePuller pull,
                                                   Previewer preview, const access::Guard* guard) {
  return std::make_unique<Service>(catalogs, std::move(pull), std::move(preview), guard);
}

}  // namespace chandler::api
