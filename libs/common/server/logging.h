#pragma once

#include <string>

#include "libs/common/base/status.h"

namespace chandler::server {

// Sends spdlog's and gRPC's logs to standard error, one line each whatever the message holds.
// `format` is "text" or "json"; `level` is "debug", "info", "warn" or "error".
absl::Status StartLogging(const std::string& service, const std::string& format, const std::string& level);

}  // namespace chandler::server
