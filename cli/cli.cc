#include "cli/cli.h"

#include <algorithm>
#include <ostream>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <absl/strings/str_replace.h>
#include <fmt/ranges.h>

#include "cli/help.h"
#include "cli/terminal.h"
#include "libs/common/base/release.h"

namespace chandler::cli {
namespace {

CLI::Option* Declare(const Option& option, CLI::App& parser) {
  std::string names(option.name);
  if (option.letter != 0) names += fmt::format(",-{}", option.letter);
  if (!option.positional() && option.value.empty()) return parser.add_flag(names)->disable_flag_override();
  CLI::Option* declared = parser.add_option(names)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  return option.positional() && option.repeats ? declared->expected(1, -1)->allow_extra_args() : declared;
}

absl::Status CheckValues(const Option& option, std::span<const std::string> values) {
  if (option.required && values.empty())
    return absl::InvalidArgumentError(fmt::format("{} is required", option.name));
  if (!option.repeats && values.size() > 1)
    return absl::InvalidArgumentError(fmt::format("{} is given more than once", option.name));
  for (const std::string& value : values) {
    if (option.choices.empty() || std::ranges::count(option.choices, value) > 0) continue;
    return absl::InvalidArgumentError(
        fmt::format("{} is {}; use one of: {}", option.name, Quote(value), fmt::join(option.choices, ", ")));
  }
  return absl::OkStatus();
}

// Nullopt if the line asks for help.
absl::StatusOr<std::optional<Invocation>> ParseLine(const Command& command,
                                                    std::vector<std::string> arguments, Session& session) {
  CLI::App parser;
  parser.allow_extras();
  std::vector<const CLI::Option*> declared;
  declared.reserve(command.options.size());
  for (const Option& option : command.options) declared.push_back(Declare(option, parser));
  std::ranges::reverse(arguments);  // As CLI11 wants them.
  try {
    parser.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    return absl::InvalidArgumentError(
        absl::StrReplaceAll(error.what(), {{": 1 required  missing", " needs a value"}}));
  }
  for (const std::string& extra : parser.remaining()) {
    if (extra == "--") continue;
    return absl::InvalidArgumentError((extra.starts_with('-') ? "unknown option " : "unexpected argument ") +
                                      Quote(extra));
  }
  Invocation invocation{session};
  for (size_t i = 0; i < declared.size(); ++i) {
    RETURN_IF_ERROR(CheckValues(command.options[i], declared[i]->results()));
    invocation.values[command.options[i].name] = declared[i]->results();
  }
  return invocation;
}

int RefuseUsage(std::string_view reason, std::string_view command_line, const Session& session) {
  Complain(session.err, reason);
  session.err.text << fmt::format("Try '{} --help'.\n", command_line);
  return 2;
}

int RunCommand(const Command& command, std::vector<std::string> arguments, Session& session) {
  const auto invocation = ParseLine(command, std::move(arguments), session);
  if (!invocation.ok())
    return RefuseUsage(Message(invocation.status()), fmt::format("{} {}", session.program, command.name),
                       session);
  if (!invocation->has_value()) {
    PrintHelp(command, session.program, session.out);
    return 0;
  }
  const absl::Status status = command.run(**invocation);
  if (status.ok()) return 0;
  Complain(session.err, Message(status));
  return absl::IsNotFound(status) || absl::IsFailedPrecondition(status) ? 1 : 2;
}

int Dispatch(std::vector<std::string> arguments, Session& session) {
  const std::vector<Command> commands = Commands();
  if (arguments.empty()) {
    PrintOverview(commands, session.program, session.err);
    return 2;
  }
  if (arguments.size() == 2 && arguments.front() == "help") arguments = {arguments.back(), "--help"};
  const std::string first = arguments.front();
  if (first == "help" || first == "--help" || first == "-h") {
    PrintOverview(commands, session.program, session.out);
    return 0;
  }
  if (first == "--version" && arguments.size() == 1) {
    session.out.text << "chandler " << ReleaseVersion() << '\n';
    return 0;
  }
  const auto command = std::ranges::find(commands, first, &Command::name);
  if (command != commands.end())
    return RunCommand(*command, {arguments.begin() + 1, arguments.end()}, session);
  if (first.starts_with('-'))
    return RefuseUsage("name the command first, and then its options", session.program, session);
  std::vector<std::string_view> names(commands.size());
  std::ranges::transform(commands, names.begin(), &Command::name);
  return RefuseUsage(fmt::format("unknown command {}; use one of: {}", Quote(first), fmt::join(names, ", ")),
                     session.program, session);
}

}  // namespace

std::span<const std::string> Invocation::All(const Option& option) const {
  const auto found = values.find(option.name);
  if (found == values.end()) return {};
  return found->second;
}

std::string Invocation::Get(const Option& option) const {
  if (Has(option)) return All(option).front();
  return option.choices.empty() ? "" : std::string(option.choices.front());
}

absl::Status Invocation::RefuseEmpty(const std::vector<Option>& options) const {
  for (const Option& option : options) {
    if (std::ranges::count(All(option), "") > 0)
      return absl::InvalidArgumentError(fmt::format("{} is empty", option.name));
  }
  return absl::OkStatus();
}

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

int Run(std::span<const std::string> arguments, Session& session) {
  const int code = Dispatch({arguments.begin(), arguments.end()}, session);
  if (session.out.text.flush()) return code;
  Complain(session.err, "cannot write to standard output");
  return 2;
}

}  // namespace chandler::cli
