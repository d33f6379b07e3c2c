#include "libs/common/server/logging.h"

#include <grpc/support/log.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "libs/common/json/json.h"

namespace chandler::server {
namespace {

// The message with everything escaped that could end a line or steer a terminal.
class EscapedMessage : public spdlog::custom_flag_formatter {
 public:
  explicit EscapedMessage(bool as_json) : as_json_(as_json) {}

  void format(const spdlog::details::log_msg& record, const std::tm& /*time*/,
              spdlog::memory_buf_t& out) override {
    const std::string quoted = Quote({record.payload.data(), record.payload.size()});
    std::string text;
    for (size_t i = 1; i + 1 < quoted.size(); ++i) {
      const bool only_for_quoting = quoted[i] == '\\' && (quoted[i + 1] == '"' || quoted[i + 1] == '\\');
      text += quoted[only_for_quoting ? ++i : i];
    }
    if (as_json_) text = json::Serialize(json::Value(text));
    out.append(text);
  }

  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<EscapedMessage>(as_json_);
  }

 private:
  const bool as_json_;
};

}  // namespace

absl::Status StartLogging(const std::string& service, const std::string& format, const std::string& level) {
  if (format != "text" && format != "json") {
    return absl::InvalidArgumentError(fmt::format("--log-format is {}; use text or json", Quote(format)));
  }
  const spdlog::level::level_enum threshold = spdlog::level::from_str(level);
  if (threshold == spdlog::level::off) {
    return absl::InvalidArgumentError(
        fmt::format("--log-level is {}; use debug, info, warn or error", Quote(level)));
  }
  auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
  formatter->add_flag<EscapedMessage>('*', format == "json");
  formatter->set_pattern(format == "json"
                             ? R"({"time":"%Y-%m-%dT%T.%eZ","level":"%l","service":"%n","message":%*})"
                             : "%Y-%m-%dT%T.%eZ %l %*");
  spdlog::set_default_logger(spdlog::stderr_logger_mt(service));
  spdlog::set_formatter(std::move(formatter));
  spdlog::set_level(threshold);
  gpr_set_log_function([](gpr_log_func_args* record) {
    spdlog::log(record->severity == GPR_LOG_SEVERITY_ERROR ? spdlog::level::warn : spdlog::level::debug,
                "gRPC: {}", record->message);
  });
  return absl::OkStatus();
}

}  // namespace chandler::server
