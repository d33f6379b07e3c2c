#pragma once

#include <span>
#include <string>

#include "cli/terminal.h"
#include "libs/common/json/json.h"
#include "libs/common/kube/names.h"

// Sums an object's conditions up in one line, for `chandler status`.
namespace chandler::cli {

enum class Level { kUnhealthy, kNotice, kHealthy };
Ink InkOf(Level level);

// The fields are in the order in which lines are sorted.
struct Standing {
  Level level = Level::kHealthy;
  size_t kind = 0;  // Its place in StatusKinds.
  std::string name;
  std::string state;
  std::string version;
  std::string reason;
  std::string message;

  auto operator<=>(const Standing&) const = default;
};

// ClusterOperators, catalogs and extensions.
enum StatusKind : size_t { kOperatorLine, kCatalogLine, kExtensionLine };
std::span<const kube::Gvk> StatusKinds();

Standing StandingOf(size_t kind, const json::Value& object);

}  // namespace chandler::cli
