#pragma once

#include "cli/command.h"

namespace chandler::cli {

void PrintOverview(std::span<const Command> commands, const Stream& stream);
void PrintHelp(const Command& command, const Stream& stream);

}  // namespace chandler::cli
