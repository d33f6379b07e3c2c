#include "cli/terminal.h"

#include <algorithm>
#include <ostream>

#include <fmt/ranges.h>

#include "libs/common/base/text.h"

namespace chandler::cli {
namespace {

constexpr std::string_view kWipeLine = "\r\x1b[K";

// One very long cell must not pad every row.
constexpr size_t kMaxColumnWidth = 64;

size_t WidthOf(const Cell& cell) {
  return std::ranges::count_if(Printable(cell.text), [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string Printable(std::string_view text) {
  const std::string quoted = Quote(text);
  std::string printable;
  for (size_t i = 1; i + 1 < quoted.size(); ++i) {
    if (quoted[i] == '\\' && (quoted[i + 1] == '"' || quoted[i + 1] == '\\')) ++i;
    printable += quoted[i];
  }
  return printable;
}

std::string Paint(const Stream& stream, Ink ink, std::string_view text) {
  if (!stream.colour || ink == Ink::kPlain || text.empty()) return Printable(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(ink), Printable(text));
}

void Remark(const Stream& stream, Ink ink, std::string_view label, std::string_view text) {
  std::string lead = Paint(stream, ink, fmt::format("{}:", label)) + " ";
  for (const std::string_view line : Split(Trim(text), '\n')) {
    stream.text << lead + Printable(line) + '\n';
    lead = stream.terminal ? "  " : "";
  }
}

std::string Counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void PrintTable(const Stream& stream, const std::vector<std::string_view>& headings, std::vector<Row> rows,
                std::string_view indent) {
  std::vector<size_t> widths(headings.size());
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], std::min(WidthOf(row[i]), kMaxColumnWidth));
  }
  if (!headings.empty()) {
    Row& top = *rows.emplace(rows.begin());
    for (size_t i = 0; i < headings.size(); ++i) {
      top.push_back({std::string(headings[i]), Ink::kBold});
      if (widths[i] > 0) widths[i] = std::max(widths[i], headings[i].size());
    }
  }
  for (const Row& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      line += Paint(stream, row[i].ink, row[i].text);
      line.append(widths[i] - std::min(widths[i], WidthOf(row[i])) + 2, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    stream.text << line << '\n';
  }
}

ProgressBar::ProgressBar(const Stream& stream, std::string_view subject)
    : stream_(stream), subject_(CutAtCharacter(Printable(subject), 28)) {}  // So that it fits 80 columns.

ProgressBar::~ProgressBar() {
  if (percent_ >= 0) stream_.text << kWipeLine << std::flush;
}

void ProgressBar::Show(int64_t received, int64_t total) {
  if (!stream_.terminal || total <= 0) return;
  const int64_t percent = std::clamp<int64_t>(received * 100 / total, 0, 100);
  if (std::exchange(percent_, percent) == percent) return;
  stream_.text << fmt::format("{}Pulling {} [{:<20}] {:3}% of {:.1f} MB", kWipeLine, subject_,
                              std::string(percent / 5, '#'), percent, static_cast<double>(total) / 1e6)
               << std::flush;
}

ProgressLine::~ProgressLine() {
  if (turns_ > 0) stream_.text << kWipeLine << std::flush;
}

void ProgressLine::Show(std::string_view text, int64_t seconds, bool stays) {
  const bool is_new = std::exchange(text_, text) != text;
  const std::string line = Printable(fmt::format("{}", fmt::join(Split(Trim(text), '\n'), "; ")));
  if (stream_.terminal) stream_.text << kWipeLine;
  if (is_new && (stays || !stream_.terminal)) stream_.text << line << '\n';
  if (stream_.terminal) {
    constexpr std::string_view kSpinner = R"(|/-\)";
    const std::string moving = fmt::format("{} {}s {}", kSpinner[turns_++ % kSpinner.size()], seconds, line);
    stream_.text << CutAtCharacter(moving, stream_.columns - 1);  // A line that wraps cannot be wiped.
  }
  stream_.text.flush();
}

}  // namespace chandler::cli
