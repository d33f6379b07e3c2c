#include <cstdio>

#include "bench/load/parts.h"
#include "tests/support/base/paths.h"
#include "tests/support/cluster/cluster.h"

namespace chandler::load {
namespace {

constexpr char kUsage[] = R"(Times one part on a secure local cluster of its own. It needs ../shared.

  load commands [TEXT]    Every command from a cold start, or those whose rows contain TEXT
  load calls [TEXT]       Every RPC under 64 concurrent callers, or those whose rows contain TEXT
  load watcher [OBJECTS]  The watcher with 100 subscribers; 50000 objects by default
)";

// False if the arguments name no part.
bool RunPart(std::string_view part, std::string_view argument) {
  const std::optional<int> objects = argument.empty() ? 50'000 : ParseInteger<int>(argument);
  if (part == "commands") {
    TimeCommands(argument);
  } else if (part == "calls") {
    TimeCalls(argument);
  } else if (part == "watcher" && objects > 0) {
    TimeWatcher(*objects);
  } else {
    return false;
  }
  test::RunScript("cluster", {"down"});
  return true;
}

}  // namespace
}  // namespace chandler::load

int main(int argc, char** argv) try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  if ((argc == 2 || argc == 3) && chandler::test::HasShared() &&
      chandler::load::RunPart(argv[1], argc == 3 ? argv[2] : ""))
    return 0;
  std::fputs(chandler::load::kUsage, stderr);
  return 2;
} catch (const std::exception& failure) {
  fmt::print(stderr, "load: {}\n", failure.what());
  return 1;
}
