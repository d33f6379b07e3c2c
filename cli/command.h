#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/cli.h"
#include "libs/common/base/status.h"

// A command is data: parsing, help and shell completion all follow from it. To add one, write a function that
// returns its Command, and list it in commands.cc.
namespace chandler::cli {

struct Option {
  std::string_view name;   // "--channel", or "PACKAGE" for a positional argument.
  std::string_view value;  // Its value's name in help; empty for a switch or a positional argument.
  std::string_view help;
  std::vector<std::string_view> choices;  // If there are any, the first is the default.
  char letter = 0;                        // Of the short form.
  bool required = false;
  bool repeats = false;
  bool takes_path = false;   // The shell offers file names.
  bool for_cluster = false;  // Help lists it with kubectl's other flags.

  bool positional() const { return !name.starts_with('-'); }
};

// A command line that has passed its command's options.
struct Invocation {
  std::span<const std::string> All(const Option& option) const;
  bool Has(const Option& option) const { return !All(option).empty(); }
  // The value given, or else the first choice, or else "".
  std::string Get(const Option& option) const;
  // Fails if one of them is given as "", which is what an unset variable in a script gives.
  absl::Status RefuseEmpty(const std::vector<Option>& options) const;

  Session& session;
  std::map<std::string_view, std::vector<std::string>> values;  // By the option's name.
};

struct Example {
  std::string_view purpose;
  std::string_view arguments;  // After the command's name.
};

struct Command {
  std::string_view name;
  std::string_view summary;  // One line, without a full stop.
  std::string_view details;
  std::vector<Option> options;
  std::vector<Example> examples;

  // NotFound and FailedPrecondition exit with 1, and other errors with 2. The caller prints an error.
  absl::Status (*run)(const Invocation& invocation) = nullptr;
};

// In the order of the help.
std::vector<Command> Commands();

// For trouble with the user's arguments or files, whatever a library called it.
inline absl::Status BadInput(const absl::Status& status) {
  return status.ok() ? status : absl::InvalidArgumentError(status.message());
}

}  // namespace chandler::cli
