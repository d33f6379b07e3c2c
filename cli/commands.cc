#include "cli/command.h"

namespace chandler::cli {

Command InstallCommand();
Command ListCommand();
Command UpgradeCommand();
Command ApproveCommand();
Command HistoryCommand();
Command RollbackCommand();
Command UninstallCommand();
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
Command MigrateCommand();
Command AggregateCommand();
Command CompletionCommand();

std::vector<Command> Commands() {
  return {InstallCommand(),   ListCommand(),     PreviewCommand(),   UpgradeCommand(),  ApproveCommand(),
          HistoryCommand(),   RollbackCommand(), UninstallCommand(), ResolveCommand(),  VersionsCommand(),
          SolveCommand(),     SearchCommand(),   GraphCommand(),     ValidateCommand(), RenderCommand(),
          CheckCrdCommand(),  StatusCommand(),   WhyCommand(),       MigrateCommand(),  AggregateCommand(),
          CompletionCommand()};
}

}  // namespace chandler::cli
