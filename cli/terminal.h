#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/cli.h"

// Output for people.
namespace chandler::cli {

// The values are ANSI's.
enum class Ink { kPlain = 0, kBold = 1, kFaint = 2, kRed = 31, kGreen = 32, kYellow = 33, kCyan = 36 };

// One line that cannot steer a terminal: control characters and invalid UTF-8 become escapes such as \x1b.
std::string Printable(std::string_view text);

// Printable, and in colour if the stream takes it.
std::string Paint(const Stream& stream, Ink ink, std::string_view text);

// Prints "LABEL: text". Further lines are indented on a terminal; scripts get them as they are.
void Remark(const Stream& stream, Ink ink, std::string_view label, std::string_view text);
inline void Complain(const Stream& stream, std::string_view text) {
  Remark(stream, Ink::kRed, "error", text);
}
inline void Warn(const Stream& stream, std::string_view text) {
  Remark(stream, Ink::kYellow, "warning", text);
}

// "1 fault", "2 faults".
std::string Counted(size_t count, std::string_view noun);

struct Cell {
  std::string text;
  Ink ink = Ink::kPlain;
};
using Row = std::vector<Cell>;

// In aligned columns. With `headings`, a column that is empty in every row is left out.
void PrintTable(const Stream& stream, const std::vector<std::string_view>& headings, std::vector<Row> rows,
                std::string_view indent = "");

// A line that shows a download on a terminal, and is wiped afterwards. Elsewhere it prints nothing.
class ProgressBar {
 public:
  ProgressBar(const Stream& stream, std::string_view subject);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void Show(int64_t received, int64_t total);

 private:
  const Stream& stream_;
  const std::string subject_;
  int64_t percent_ = -1;  // As last shown.
};

// Says what a long wait is for. On a terminal it is one moving line, wiped afterwards; elsewhere each new
// text is a plain line.
class ProgressLine {
 public:
  explicit ProgressLine(const Stream& stream) : stream_(stream) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  // A text that `stays` is also left on a terminal, in full.
  void Show(std::string_view text, int64_t seconds, bool stays);

 private:
  const Stream& stream_;
  std::string text_;  // As last shown.
  size_t turns_ = 0;
};

}  // namespace chandler::cli
