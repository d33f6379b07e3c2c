#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/terminal.h"

namespace chandler::cli {

struct TreeNode {
  struct Branch {
    size_t node = 0;
    std::string reason;  // Shown after the node.
  };

  Cell label;
  std::string remark;  // Shown the first time only, like the branches.
  std::vector<Branch> branches;
};

// Draws what `roots` lead to. Nodes may be shared and form cycles.
void PrintTree(const Stream& stream, std::span<const TreeNode> nodes, std::span<const size_t> roots);

}  // namespace chandler::cli
