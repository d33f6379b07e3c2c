#pragma once

#include <filesystem>
#include <iosfwd>
#include <map>
#include <memory>
#include <span>
#include <string>

namespace chandler::catalog {
class Snapshot;
}  // namespace chandler::catalog

// The `chandler` command.
namespace chandler::cli {

struct Stream {
  std::ostream& text;
  bool terminal = false;
  bool colour = false;
  size_t columns = 80;
};

// What commands share with the process that runs them. For one thread.
struct Session {
  Stream out;
  Stream err;
  std::map<std::filesystem::path, std::shared_ptr<const catalog::Snapshot>> catalogs;  // Each is read once.
  std::istream* keyboard = nullptr;  // Standard input, if that is a terminal.
  std::string program = "chandler";  // What the user typed to run it.
};

// A variable of the environment; "" if it is unset.
std::string Variable(const char* name);

// Runs a command line, given without the program's name, and returns the exit code: 0 for an answer, 1 if the
// answer is no, and 2 for bad usage or unreadable input.
int Run(std::span<const std::string> arguments, Session& session);

// Prints what may stand in place of the last of `words`, as kubectl wants it from a plugin. Returns 0.
int CompleteForKubectl(std::span<const std::string> words, std::ostream& out);

}  // namespace chandler::cli
