#pragma once

#include <functional>

#include "libs/common/access/guard.h"
#include "libs/common/server/http_server.h"

namespace chandler::server {

// /healthz and /readyz for anybody, and /metrics for those whom `guard` admits. All must outlive the server.
void AddProbeRoutes(HttpServer& server, const std::function<absl::Status()>& readiness,
                    const access::Guard& guard);

}  // namespace chandler::server
