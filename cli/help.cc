#include "cli/help.h"

#include <ostream>

#include <fmt/ranges.h>

#include "cli/terminal.h"

namespace chandler::cli {
namespace {

void PrintHeading(std::string_view heading, const Stream& stream) {
  stream.text << '\n' << Paint(stream, Ink::kBold, heading) << '\n';
}

void PrintExample(const Command& command, const Example& example, std::string_view program,
                  const Stream& stream) {
  stream.text << fmt::format("  {}\n  {} {}{}{}\n",
                             Paint(stream, Ink::kFaint, fmt::format("# {}", example.purpose)), program,
                             command.name, example.arguments.empty() ? "" : " ", example.arguments);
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

void PrintOverview(std::span<const Command> commands, std::string_view program, const Stream& stream) {
  stream.text
      << "Installs and upgrades operators, and answers questions about catalogs and bundles, also offline.\n";
  PrintHeading("Usage:", stream);
  stream.text << fmt::format("  {0} COMMAND [OPTIONS]\n  {0} COMMAND --help\n  {0} --version\n", program);
  PrintHeading("Commands:", stream);
  std::vector<Row> rows;
  for (const Command& command : commands)
    rows.push_back({{std::string(command.name), Ink::kCyan}, {std::string(command.summary)}});
  PrintTable(stream, {}, std::move(rows), "  ");
  PrintHeading("Examples:", stream);
  for (const Example& example : commands.front().examples)
    PrintExample(commands.front(), example, program, stream);
  PrintHeading("Exit codes:", stream);
  stream.text << "  0  An answer\n  1  The answer is no\n  2  Bad usage, or input that cannot be read\n";
}

void PrintHelp(const Command& command, std::string_view program, const Stream& stream) {
  stream.text << command.summary << ".\n\n" << command.details << '\n';
  PrintHeading("Usage:", stream);
  stream.text << "  " << program << ' ' << command.name;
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
  for (const Example& example : command.examples) PrintExample(command, example, program, stream);
}

}  // namespace chandler::cli
