#include "libs/common/server/grpc_security.h"

#include <absl/time/clock.h>
#include <grpc/grpc_security.h>
#include <grpcpp/security/tls_certificate_provider.h>
#include <grpcpp/server_context.h>

#include "libs/common/access/quota.h"

namespace chandler::server {
namespace {

std::string_view ViewOf(const grpc_slice& slice) {
  return {reinterpret_cast<const char*>(GRPC_SLICE_START_PTR(slice)), GRPC_SLICE_LENGTH(slice)};
}

void AdmitCall(void* guard, grpc_auth_context* peer, const grpc_metadata* metadata, size_t count,
               grpc_process_auth_metadata_done_cb done, void* call) {
  const auto first = [&](std::string_view key) {
    const std::span entries(metadata, count);
    const auto found =
        std::ranges::find(entries, key, [](const grpc_metadata& entry) { return ViewOf(entry.key); });
    return found == entries.end() ? std::string_view() : ViewOf(found->value);
  };
  static_cast<const access::Guard*>(guard)->Admit(
      access::Credential::Of(first("authorization"), peer), first(":path"), [=](const absl::Status& verdict) {
        done(call, nullptr, 0, nullptr, 0, static_cast<grpc_status_code>(verdict.code()),
             std::string(verdict.message()).c_str());
      });
}

// On the C interface, because the C++ one either may not wait or takes a new thread for every call.
class Guarded final : public grpc::ServerCredentials {
 public:
  Guarded(const ServingPair& pair, const access::Guard& guard) {
    grpc_ssl_pem_key_cert_pair pem = {pair.key.c_str(), pair.certificates.c_str()};
    // The guard verifies a client's certificate, against the CAs that the cluster has at the time.
    core_ = grpc_ssl_server_credentials_create_ex(
        nullptr, &pem, 1, GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_BUT_DONT_VERIFY, nullptr);
    grpc_server_credentials_set_auth_metadata_processor(
        core_, {AdmitCall, nullptr, const_cast<access::Guard*>(&guard)});
  }
  ~Guarded() override { grpc_server_credentials_release(core_); }

  void SetAuthMetadataProcessor(const std::shared_ptr<grpc::AuthMetadataProcessor>& /*other*/) override {
    std::abort();
  }

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    return grpc_server_add_http2_port(server, address.c_str(), core_);
  }

  grpc_server_credentials* core_;
};

class CountedStream final : public grpc::experimental::Interceptor {
 public:
  CountedStream(const access::Guard& guard, access::Quota& quota, grpc::ServerContextBase& context)
      : guard_(guard), quota_(quota), context_(context) {}

  void Intercept(grpc::experimental::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(
            grpc::experimental::InterceptionHookPoints::POST_RECV_INITIAL_METADATA)) {
      share_ = quota_.Take(guard_.NameOf(access::Credential::Of(context_)));
      if (!share_.ok()) context_.TryCancel();
    }
    batch->Proceed();
  }

 private:
  const access::Guard& guard_;
  access::Quota& quota_;
  grpc::ServerContextBase& context_;
  absl::StatusOr<Subscription> share_;
};

class BuiltInStreams final : public grpc::experimental::ServerInterceptorFactoryInterface {
 public:
  explicit BuiltInStreams(const access::Guard& guard) : guard_(guard) {}

  grpc::experimental::Interceptor* CreateServerInterceptor(grpc::experimental::ServerRpcInfo* call) override {
    const bool is_ours = call->method() == nullptr || !std::string_view(call->method()).starts_with("/grpc.");
    if (is_ours || call->type() == grpc::experimental::ServerRpcInfo::Type::UNARY) return nullptr;
    return new CountedStream(guard_, quota_, *call->server_context());
  }

 private:
  const access::Guard& guard_;
  access::Quota quota_{100, "streams"};  // Each reflection stream holds a thread.
};

class Bearer final : public grpc::MetadataCredentialsPlugin {
 public:
  explicit Bearer(std::shared_ptr<kube::Token> token) : token_(std::move(token)) {}

  bool IsBlocking() const override { return false; }

  grpc::Status GetMetadata(grpc::string_ref /*url*/, grpc::string_ref /*method*/,
                           const grpc::AuthContext& /*server*/,
                           std::multimap<std::string, std::string>* metadata) override {
    metadata->emplace("authorization", "Bearer " + token_->Get(absl::Now()));
    return grpc::Status::OK;
  }

 private:
  const std::shared_ptr<kube::Token> token_;
};

}  // namespace

std::shared_ptr<grpc::ServerCredentials> GuardedCredentials(const ServingPair& pair,
                                                            const access::Guard& guard) {
  return std::make_shared<Guarded>(pair, guard);
}

std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> LimitBuiltInStreams(
    const access::Guard& guard) {
  return std::make_unique<BuiltInStreams>(guard);
}

std::shared_ptr<grpc::ChannelCredentials> PeerCredentials(const std::filesystem::path& authorities,
                                                          std::shared_ptr<kube::Token> token) {
  constexpr unsigned kRereadSeconds = 5;
  grpc::experimental::TlsChannelCredentialsOptions options;
  options.set_certificate_provider(std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(
      authorities.string(), kRereadSeconds));
  options.watch_root_certs();
  return grpc::CompositeChannelCredentials(
      grpc::experimental::TlsCredentials(options),
      grpc::MetadataCredentialsFromPlugin(std::make_unique<Bearer>(std::move(token))));
}

}  // namespace chandler::server
