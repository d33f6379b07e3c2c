#include "services/resolver/image/tree.h"

#include "libs/common/base/text.h"

namespace chandler::image {
namespace {

using Kind = Tree::Node::Kind;

constexpr int kMaxLinksInPath = 16;
constexpr size_t kMaxFileNameBytes = 255;
constexpr std::string_view kWhiteout = ".wh.";
constexpr std::string_view kOpaqueWhiteout = ".wh..wh..opq";

}  // namespace

std::vector<std::string_view> PathNames(std::string_view path) {
  std::vector<std::string_view> names;
  for (const std::string_view name : Split(path, '/')) {
    if (name == "..") {
      if (!names.empty()) names.pop_back();
    } else if (!name.empty() && name != ".") {
      names.push_back(name);
    }
  }
  return names;
}

absl::StatusOr<Tree::Node*> Tree::Put(std::string_view path, Kind kind) {
  if (--entries_left_ < 0) {
    return absl::FailedPreconditionError(fmt::format("the image has more than {} entries", max_entries_));
  }
  std::vector<std::string_view> names = PathNames(path);
  if (names.empty()) return nullptr;
  const std::string_view name = names.back();
  names.pop_back();
  // Some old builders left their own bookkeeping in folders named like whiteouts.
  if (std::ranges::any_of(names, [](std::string_view n) { return n.starts_with(kWhiteout); })) return nullptr;
  if (name == kWhiteout) return absl::FailedPreconditionError("the whiteout names nothing");

  const bool is_whiteout = name.starts_with(kWhiteout);
  int links_left = kMaxLinksInPath;
  ASSIGN_OR_RETURN(Node* const folder, Walk(root_, names, !is_whiteout, true, links_left));
  if (folder == nullptr) return nullptr;
  if (!is_whiteout) return Replace(*folder, name, kind);
  Touch(*folder);
  if (name == kOpaqueWhiteout) {
    RemoveLowerLayers(*folder);
  } else if (const auto hidden = folder->children.find(name.substr(kWhiteout.size()));
             hidden != folder->children.end()) {
    if (hidden->second.written_in == layer_) {
      RemoveLowerLayers(hidden->second);
    } else {
      folder->children.erase(hidden);
    }
  }
  return nullptr;
}

Tree::Node* Tree::Find(Node& start, std::string_view path, bool follow_last) {
  int links_left = kMaxLinksInPath;
  return Walk(path.starts_with('/') ? root_ : start, Split(path, '/'), false, follow_last, links_left)
      .value_or(nullptr);
}

// With `create`, the names become folders. Without, the result is null if one is missing.
absl::StatusOr<Tree::Node*> Tree::Walk(Node& start, std::span<const std::string_view> names, bool create,
                                       bool follow_last, int& links_left) {
  if (names.size() > kMaxDepth) return absl::FailedPreconditionError("the path is nested too deeply");
  Node* node = &start;
  for (const std::string_view& name : names) {
    if (node == nullptr || node->kind != Kind::kFolder) return nullptr;
    if (name.empty() || name == ".") continue;
    if (name == "..") {
      if (node->parent != nullptr) node = node->parent;
      continue;
    }
    const auto found = node->children.find(name);
    Node* const child = found == node->children.end() ? nullptr : &found->second;
    if (child != nullptr && child->kind == Kind::kLink && (follow_last || &name != &names.back())) {
      if (--links_left < 0) return absl::FailedPreconditionError("the path has too many symbolic links");
      ASSIGN_OR_RETURN(node, Walk(child->target.starts_with('/') ? root_ : *node, Split(child->target, '/'),
                                  create, true, links_left));
    } else if (create && (child == nullptr || child->kind != Kind::kFolder)) {
      --entries_left_;
      ASSIGN_OR_RETURN(node, Replace(*node, name, Kind::kFolder));
    } else {
      node = child;
    }
  }
  return node;
}

absl::StatusOr<Tree::Node*> Tree::Replace(Node& folder, std::string_view name, Kind kind) {
  if (folder.depth == kMaxDepth) return absl::FailedPreconditionError("the path is nested too deeply");
  if (name.size() > kMaxFileNameBytes || name.starts_with(kWhiteout)) {
    return absl::FailedPreconditionError("the path has a name that no file can have");
  }
  auto& [key, node] = *folder.children.try_emplace(std::string(name)).first;
  if (node.parent == nullptr || node.kind != Kind::kFolder || kind != Kind::kFolder) {
    node = {.kind = kind, .parent = &folder, .name = key, .depth = folder.depth + 1};
  }
  Touch(node);
  return &node;
}

void Tree::Touch(Node& node) const {
  for (Node* next = &node; next != nullptr && next->written_in != layer_; next = next->parent) {
    next->written_in = layer_;
  }
}

void Tree::RemoveLowerLayers(Node& folder) {
  if (std::exchange(folder.emptied_in, layer_) == layer_) return;
  std::erase_if(folder.children, [&](const auto& child) { return child.second.written_in != layer_; });
  for (auto& [name, child] : folder.children) RemoveLowerLayers(child);
}

}  // namespace chandler::image
