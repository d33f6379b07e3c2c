#pragma once

#include <string>
#include <string_view>

#include "libs/common/kube/call.h"

struct grpc_auth_context;

namespace grpc {
class ServerContextBase;
}  // namespace grpc

namespace chandler::access {

// What a caller shows. A token counts first, as it belongs to the call and the certificate to its connection.
struct Credential {
  std::string token;
  std::string certificates;  // PEM, the caller's own first. The handshake proved its key, and nothing more.

  // `authorization` is the header's value.
  static Credential Of(std::string_view authorization, std::string certificates);
  static Credential Of(std::string_view authorization, const grpc_auth_context* peer);
  static Credential Of(const grpc::ServerContextBase& context);
};

// Whom the API server would take the holder of `certificates` for. `authorities` is PEM too.
absl::StatusOr<kube::User> UserOfCertificate(std::string_view certificates, std::string_view authorities);

}  // namespace chandler::access
