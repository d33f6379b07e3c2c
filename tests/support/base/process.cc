#include "tests/support/base/process.h"

#include <system_error>

#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libs/common/base/files.h"

namespace chandler::test {

Finished Run(const std::vector<std::string>& arguments, std::string_view input) {
  const TempDir scratch = TempDir::Create().value();
  const std::string in = scratch.path() / "in";
  const std::string out = scratch.path() / "out";
  const std::string err = scratch.path() / "err";
  if (const absl::Status written = WriteFile(in, input); !written.ok())
    throw std::runtime_error(written.ToString());

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, in.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT, 0600);
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, argv.front(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), arguments.front());

  int status = 0;
  waitpid(pid, &status, 0);
  return {.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = ReadFile(out).value(),
          .err = ReadFile(err).value()};
}

Finished RunOnTerminal(const std::vector<std::string>& arguments, std::string_view typed) {
  std::string line;
  for (const std::string& word : arguments)
    line += fmt::format("'{}' ", absl::StrReplaceAll(word, {{"'", "'\\''"}}));
  return Run({"script", "--quiet", "--return", "--command", line, "/dev/null"}, typed);
}

}  // namespace chandler::test
