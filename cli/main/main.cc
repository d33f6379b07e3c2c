#include <iostream>
#include <vector>

#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/cli.h"

namespace {

using chandler::cli::Variable;

chandler::cli::Stream StreamOn(std::ostream& text, int descriptor) {
  const bool terminal = isatty(descriptor) != 0 && Variable("TERM") != "dumb";
  chandler::cli::Stream stream = {text, terminal, terminal && Variable("NO_COLOR").empty()};
  if (winsize size{}; ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    stream.columns = size.ws_col;
  return stream;
}

}  // namespace

int main(int argc, char** argv) {
  // Static and never destroyed: freeing the catalogs would only delay the exit.
  static auto* const session =
      new chandler::cli::Session{StreamOn(std::cout, STDOUT_FILENO), StreamOn(std::cerr, STDERR_FILENO)};
  if (isatty(STDIN_FILENO) != 0) session->keyboard = &std::cin;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const std::string_view program = argv[0];
  if (program.ends_with("kubectl_complete-chandler"))
    return chandler::cli::CompleteForKubectl(arguments, std::cout);
  if (program.ends_with("kubectl-chandler")) session->program = "kubectl chandler";
  return chandler::cli::Run(arguments, *session);
}
