#include "cli/tree.h"

#include <ostream>

#include <fmt/format.h>

namespace chandler::cli {

void PrintTree(const Stream& stream, std::span<const TreeNode> nodes, std::span<const size_t> roots) {
  constexpr size_t kMaxIndentBytes = 200;  // Deeper levels are not indented further.
  struct Line {
    TreeNode::Branch branch;
    std::string lead;    // What stands before it.
    std::string indent;  // What stands before its branches' leads.
  };
  std::vector<Line> stack;
  for (size_t i = roots.size(); i-- > 0;) stack.push_back({{roots[i]}});
  std::vector<bool> shown(nodes.size());
  while (!stack.empty()) {
    const Line line = std::move(stack.back());
    stack.pop_back();
    const TreeNode& node = nodes[line.branch.node];
    const bool is_repeat = shown[line.branch.node];
    shown[line.branch.node] = true;
    stream.text << line.lead << Paint(stream, node.label.ink, node.label.text)
                << Paint(stream, Ink::kFaint, fmt::format(" ({})", is_repeat ? "see above" : node.remark))
                << (line.branch.reason.empty() ? "" : " " + Printable(line.branch.reason)) << '\n';
    for (size_t i = is_repeat ? 0 : node.branches.size(); i-- > 0;) {
      const bool is_last = i + 1 == node.branches.size();
      std::string indent = line.indent;
      if (indent.size() < kMaxIndentBytes) indent += is_last ? "   " : "│  ";
      stack.push_back({node.branches[i], line.indent + (is_last ? "└─ " : "├─ "), std::move(indent)});
    }
  }
}

}  // namespace chandler::cli
