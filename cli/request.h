#pragma once

#include "cli/change.h"

// The options by which `install` and `upgrade` say what a ClusterExtension asks for.
namespace chandler::cli {

// A command's own options, and then those that set the fields which may change after an install.
std::vector<Option> WithRequestOptions(std::vector<Option> options);

// Checks those options, reads their files, and gives what they ask for.
absl::StatusOr<Amendment> AmendmentOfOptions(const Invocation& invocation);

}  // namespace chandler::cli
