#pragma once

#include <google/protobuf/message.h>

#include "cli/command.h"
#include "libs/common/json/json.h"

// Output for programs.
namespace chandler::cli {

inline Option OutputOption(std::vector<std::string_view> formats) {
  return {.name = "--output",
          .value = "FORMAT",
          .help = "The format",
          .choices = std::move(formats),
          .letter = 'o'};
}
inline const Option kOutput = OutputOption({"text", "json", "yaml"});

// `format` is "json" or "yaml". Members keep their order.
absl::Status PrintData(const json::Value& value, std::string_view format, const Stream& stream);

// Kubernetes objects, as one List.
absl::Status PrintList(json::Array objects, std::string_view format, const Stream& stream);

// A response under Protobuf's JSON names, with its empty fields and without its page token.
absl::Status PrintData(const google::protobuf::Message& response, std::string_view format,
                       const Stream& stream);

}  // namespace chandler::cli
