#pragma once

#include <string_view>

// Each part prints Markdown tables, and throws if it cannot go on.
namespace chandler::load {

// These two time only the rows whose names contain `filter`.
void TimeCommands(std::string_view filter);
void TimeCalls(std::string_view filter);

void TimeWatcher(int objects);

}  // namespace chandler::load
