#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "libs/common/base/status.h"

namespace chandler::image {

// The names in `path`, with "." and ".." worked out. Nothing lies above the root.
std::vector<std::string_view> PathNames(std::string_view path);

// An image's file system, in memory. Layers are applied here rather than on disk, so no path or link of
// an image is ever handed to the kernel to follow. Errors are FailedPrecondition.
class Tree {
 public:
  static constexpr size_t kMaxDepth = 64;

  struct Node {
    enum class Kind { kFolder, kFile, kLink, kSpecial };

    Kind kind = Kind::kFolder;
    int64_t content = -1;  // Of a file: the number under which its bytes are stored, if they are.
    int64_t size = 0;
    std::string target;  // Of a link.

    Node* parent = nullptr;
    std::string_view name;
    size_t depth = 0;
    int written_in = 0;  // The last layer to write this node or anything below it.
    int emptied_in = 0;  // The last layer to remove what lower ones had put here.
    std::map<std::string, Node, std::less<>> children;
  };

  explicit Tree(int64_t max_entries) : entries_left_(max_entries), max_entries_(max_entries) {}
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;

  void StartLayer() { ++layer_; }

  // Applies one entry of the current layer, and returns its node. Null for a whiteout or the root.
  absl::StatusOr<Node*> Put(std::string_view path, Node::Kind kind);

  // Follows links as if the root were the machine's; the last name's only if `follow_last`. Null if the
  // path leads nowhere.
  Node* Find(Node& start, std::string_view path, bool follow_last);

  Node& root() { return root_; }

 private:
  absl::StatusOr<Node*> Walk(Node& start, std::span<const std::string_view> names, bool create,
                             bool follow_last, int& links_left);
  absl::StatusOr<Node*> Replace(Node& folder, std::string_view name, Node::Kind kind);
  void Touch(Node& node) const;
  void RemoveLowerLayers(Node& folder);

  Node root_;
  int layer_ = 0;
  int64_t entries_left_;
  const int64_t max_entries_;
};

}  // namespace chandler::image
