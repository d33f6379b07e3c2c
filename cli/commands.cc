#include "cli/command.h"

namespace chandler::cli {

Command ResolveCommand();
Command VersionsCommand();
Command SolveCommand();
Command WhyCommand();
Command SearchCommand();
Command GraphCommand();
Command ValidateCommand();
Command RenderCommand();
Command CheckCrdCommand();
Command PreviewCommand();
Command StatusCommand();
Command AggregateCommand();
Command CompletionCommand();

std::vector<Command> Commands() {
  return {ResolveCommand(),  VersionsCommand(),  SolveCommand(),     SearchCommand(),  GraphCommand(),
          ValidateCommand(), RenderCommand(),    CheckCrdCommand(),  PreviewCommand(), StatusCommand(),
          WhyCommand(),      AggregateCommand(), CompletionCommand()};
}

}  // namespace chandler::cli
