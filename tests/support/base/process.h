#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace chandler::test {

struct Finished {
  int exit_code = 0;  // 128 + N if signal N ended it.
  std::string out;
  std::string err;
};

// Runs a program from PATH, without a shell, and waits for it. Throws if it cannot be started.
Finished Run(const std::vector<std::string>& arguments, std::string_view input = {});

// The same on a pseudo-terminal, with both streams in `out`.
Finished RunOnTerminal(const std::vector<std::string>& arguments, std::string_view typed = {});

}  // namespace chandler::test
