#pragma once

#include <string>
#include <vector>

#include "libs/common/json/json.h"
#include "libs/common/kube/names.h"
#include "services/resolver/controllers/kinds.h"

namespace chandler::migrate {

using controllers::kExtensionKind;

// All are stored in clusters: see docs/from-olm-v0.md.
inline constexpr char kOriginAnnotation[] = "chandler.dev/migrated-from";
inline constexpr char kMoveAnnotation[] = "chandler.dev/migration";
inline constexpr char kSupersededAnnotation[] = "chandler.dev/superseded-by";

// All that it takes to move one operator. It is stored on the ClusterExtension before anything else is
// written, so that a later run needs neither the Subscription nor the CSV.
struct Move {
  json::Value extension;           // As it is to be in the end.
  std::string version;             // The installed one.
  std::string watched;             // Empty for all namespaces.
  std::vector<std::string> needs;  // The packages that it depends on, of those that move with it.

  std::vector<kube::Ref> adopted;    // The extension takes these over.
  std::vector<kube::Ref> kept;       // They only lose OLM v0's marks.
  std::vector<kube::Ref> discarded;  // Deleted once the extension is installed.
  std::vector<kube::Ref> reissued;   // Certificates that must go before their provider will issue its own.
  std::vector<kube::Ref> webhooks;   // The extension's, which must be able to serve before the old ones go.
  TextMap trust;                     // The annotations that make the provider fill in a webhook's CA.
  json::Value condition;             // The OperatorCondition's uid, conditions and overrides.

  bool is_resumed = false;

  std::string name() const;  // The extension's.
  std::string ns() const;
  std::string package() const;
  std::string catalog() const;
  std::string csv() const;
  std::string subscription() const;  // Empty if there was none.

  // The extension as it is created: held at the installed version, and with this move in an annotation.
  json::Value PinnedExtension() const;
  // The merge patch that makes `extension` of that.
  json::Value UnpinningPatch() const;

  // Undoes PinnedExtension. For an extension whose move is over, only `extension` is set.
  static absl::StatusOr<Move> Of(const json::Value& stored);
};

// Each after those that it needs, except within a cycle, and otherwise in the order given.
void PutDependenciesFirst(std::vector<Move>& moves);

}  // namespace chandler::migrate
