#include <cstdlib>
#include <iostream>
#include <vector>

#include <unistd.h>

#include "cli/cli.h"

namespace {

std::string_view Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

chandler::cli::Stream StreamOn(std::ostream& text, int descriptor) {
  const bool terminal = isatty(descriptor) != 0 && Variable("TERM") != "dumb";
  return {text, terminal, terminal && Variable("NO_COLOR").empty()};
}

}  // namespace

int main(int argc, char** argv) {
  // Static and never destroyed: freeing the catalogs would only delay the exit.
  static auto* const session =
      new chandler::cli::Session{StreamOn(std::cout, STDOUT_FILENO), StreamOn(std::cerr, STDERR_FILENO)};
  return chandler::cli::Run(std::vector<std::string>(argv + 1, argv + argc), *session);
}
