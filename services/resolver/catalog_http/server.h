#pragma once

#include <functional>
#include <string_view>

#include "libs/common/server/http_server.h"
#include "services/resolver/catalog/served_copy.h"

namespace chandler::catalog_http {

// Gives a catalog's content by name. NotFound if it has none; Unavailable if this replica lacks it for now.
// Called from many threads, and may block.
using Finder = std::function<absl::StatusOr<catalog::Edition>(std::string_view name)>;

// catalogd's HTTP API: /catalogs/NAME/api/v1/all and /catalogs/NAME/api/v1/metas. Stops on destruction.
class Server {
 public:
  explicit Server(Finder find, server::HttpServer::Transport transport = server::HttpServer::kPlain);

  absl::Status Start(std::string_view address) { return http_.Start(address); }

 private:
  server::HttpServer http_;
};

}  // namespace chandler::catalog_http
