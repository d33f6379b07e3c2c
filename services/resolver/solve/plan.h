#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <absl/time/time.h>

#include "services/resolver/select/resolve.h"
#include "services/resolver/solve/held.h"

// Decides for one extension of a cluster at a time, in the light of all the others. Results point into the
// CatalogList, which must outlive them.
namespace chandler::solve {

// A ClusterExtension or an Operator.
struct Member {
  std::string key;          // Unique, and used in messages: "ClusterExtension/foo".
  absl::Time created;       // Of two equally old members, the one with the lesser key counts as older.
  select::Request request;  // With `installed` set if there is an installed bundle.
  std::shared_ptr<const Held> installed;
  std::shared_ptr<const Held> rolling_out;
  bool adds_dependencies = false;
  bool leaving = false;  // It meets no new need, but keeps its package, APIs and needs until it is gone.

  // If set, it leaves its bundles only for the one that this names, as ApprovalName does. It may name none.
  std::optional<std::string> approved;

  // It takes nothing from a catalog, but goes back to `retained`, or stays if that is null.
  bool rolls_back = false;
  std::shared_ptr<const Held> retained;
};

// The others never include the member that is asked about.
using Members = std::span<const Member* const>;

// A dependency that no member asks for yet.
struct Addition {
  std::string package;
  std::string channel;
  const select::Catalog* catalog = nullptr;
  const catalog::Bundle* bundle = nullptr;
};

// Its texts are safe to print, and may have several lines.
struct Plan {
  select::Decision decision;  // If it has a failure, there is no target.

  // One of the decision's candidates, which may be the bundle that is held already. Null: keep what is held.
  const catalog::Bundle* target = nullptr;

  // Why there is no target although there are candidates: a conflict, what to add, or whom it waits for.
  std::string obstacle;

  // Why the target is not the best candidate, or "".
  std::string held_back;

  // Whether the obstacle, or what holds the target back, passes without anybody's help once other members
  // and the additions are installed.
  bool waits = false;

  // Only with `adds_dependencies`; indirect ones too, dependencies first. They may accompany a target.
  std::vector<Addition> additions;

  // The bundle that it would go for, but that is not approved.
  const catalog::Bundle* unapproved = nullptr;
};

// What approves `bundle`: its version, or its name if it is another release of the installed version.
std::string_view ApprovalName(const select::Request& request, const catalog::Bundle& bundle);

// Call it for one member at a time, and record a new target as `rolling_out` before the next call. The target
// suits the others both as they are installed and as they are rolling out:
// - Installed members meet its needs, or requested members that in turn need it.
// - It takes nothing away that another member's bundle needs, and where it can it suits those that wait.
// - It shares no package or API with another member's bundle, or with an older request.
// What is wrong among bundles that are held already blocks nothing. A member that rolls back gets no target,
// and an obstacle if its retained bundle does not suit the others.
Plan PlanFor(const Member& self, Members others, const select::CatalogList& catalogs);

struct Provision {
  std::string requirement;
  std::string provider;  // The key of a member whose installed bundle meets it, or "".
};
std::vector<Provision> ProvisionsOf(const catalog::Bundle& bundle, Members others);

// The sorted keys of the members whose bundles would lose something they need without `self`. Those that are
// leaving in one cycle with it do not count, but their dependents do.
std::vector<std::string> DependentsOf(const Member& self, Members others);

// Whether `self` has dependents, or a member needs it for a bundle that it has yet to get.
bool IsNeeded(const Member& self, Members others, const select::CatalogList& catalogs);

}  // namespace chandler::solve
