#include "cli/help.h"

#include <ostream>

#include <fmt/ranges.h>

#include "cli/terminal.h"

namespace chandler::cli {
namespace {

void PrintHeading(std::string_view heading, const Stream& stream) {
  stream.text << '\n' << Paint(stream, Ink::kBold, heading) << '\n';
}

void PrintExample(const Command& command, const Example& example, const Stream& stream) {
  stream.text << fmt::format("  {}\n  chandler {} {}\n",
                             Paint(stream, Ink::kFaint, fmt::format("# {}", example.purpose)), command.name,
                             example.arguments);
}

std::string FormOf(const Option& option) {
  return fmt::format("{}{}{}{}", option.name, option.value.empty() ? "" : " ", option.value,
                     option.repeats && option.positional() ? "..." : "");
}

Row HelpRow(const Option& option) {
  std::string help(option.help);
  if (!option.choices.empty()) {
    help += fmt::format(": {}{}, {}", option.choices.front(), option.required ? "" : " (default)",
                        fmt::join(std::span(option.choices).subspan(1), ", "));
  }
  if (option.repeats && !option.positional()) help += " (repeats)";
  const std::string indent = option.positional() ? "" : "    ";
  const std::string letter = option.letter == 0 ? indent : fmt::format("-{}, ", option.letter);
  return {{letter + FormOf(option), Ink::kCyan}, {help}};
}

}  // namespace

void PrintOverview(std::span<const Command> commands, const Stream& stream) {
  stream.text
      << "Answers questions about operator catalogs and bundles, offline or through a running resolver.\n";
  PrintHeading("Usage:", stream);
  stream.text << "  chandler COMMAND [OPTIONS]\n  chandler COMMAND --help\n  chandler --version\n";
  PrintHeading("Commands:", stream);
  std::vector<Row> rows;
  for (const Command& command : commands)
    rows.push_back({{std::string(command.name), Ink::kCyan}, {std::string(command.summary)}});
  PrintTable(stream, {}, std::move(rows), "  ");
  PrintHeading("Examples:", stream);
  for (const Example& example : commands.front().examples) PrintExample(commands.front(), example, stream);
  PrintHeading("Exit codes:", stream);
  stream.text << "  0  An answer\n  1  The answer is no\n  2  Bad usage, or input that cannot be read\n";
}

void PrintHelp(const Command& command, const Stream& stream) {
  stream.text << command.summary << ".\n\n" << command.details << '\n';
  PrintHeading("Usage:", stream);
  stream.text << "  chandler " << command.name;
  std::vector<Row> arguments;
  std::vector<Row> options;
  std::vector<Row> cluster;
  for (const Option& option : command.options) {
    (option.positional() ? arguments : option.for_cluster ? cluster : options).push_back(HelpRow(option));
    if (option.required) stream.text << ' ' << FormOf(option);
    if (!option.required && option.positional()) stream.text << " [" << FormOf(option) << ']';
  }
  stream.text << (options.empty() ? "\n" : " [OPTIONS]\n");
  for (const auto& [heading, rows] : {std::pair("Arguments:", arguments), std::pair("Options:", options),
                                      std::pair("Cluster options:", cluster)}) {
    if (rows.empty()) continue;
    PrintHeading(heading, stream);
    PrintTable(stream, {}, rows, "  ");
  }
  PrintHeading("Examples:", stream);
  for (const Example& example : command.examples) PrintExample(command, example, stream);
}

}  // namespace chandler::cli
