#pragma once

#include "cli/command.h"

namespace chandler::cli {

void PrintOverview(std::span<const Command> commands, std::string_view program, const Stream& stream);
void PrintHelp(const Command& command, std::string_view program, const Stream& stream);

}  // namespace chandler::cli
