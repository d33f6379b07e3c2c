#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "services/resolver/version/catalog_range.h"
#include "services/resolver/version/version.h"

// What the index keeps of a package. Every view and pointer lives as long as its Snapshot.
namespace chandler::catalog {

// Where a blob starts.
struct Location {
  std::string_view file;  // Relative to the catalog's root.
  int64_t line = 0;
};

struct Fault {
  std::string file;
  int64_t line = 0;  // 0 if the fault is not within the file.
  std::string message;

  // "file:line: message", safe to print.
  std::string ToText() const;
};

struct Gvk {
  std::string_view group;
  std::string_view version;
  std::string_view kind;

  auto operator<=>(const Gvk&) const = default;

  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Gvk& gvk) {
    return Hash::combine(std::move(hash), gvk.group, gvk.version, gvk.kind);
  }
};

struct Bundle;

// One for each GVK in a snapshot.
struct Api {
  Gvk gvk;
  std::vector<const Bundle*> providers;  // By package name, then best first.
};

struct Property {
  std::string_view type;
  std::string_view value;  // Compact JSON with sorted keys; not checked.
};

// Whether it declares a dependency.
bool IsRequirement(const Property& property);

struct Bundle {
  std::string_view name;
  std::string_view package;
  std::string_view image;
  std::optional<version::Version> version;
  std::string_view version_error;  // Why there is no `version`.
  bool deprecated = false;         // An olm.deprecations entry names it.
  std::span<const Api* const> provides;

  // In catalog order: olm.package.required, olm.gvk.required, olm.label.required, olm.constraint, olm.label,
  // olm.deprecated, olm.maxOpenShiftVersion, olm.bundle.mediatype, and any olm.gvk that is malformed.
  std::span<const Property> properties;
  Location location;

  // The type of the first property that declares a dependency, or "" if none does.
  std::string_view DependencyType() const;
};

// Less means preferred: not deprecated, then the higher version and release. Bundles without a version come
// last among their kind.
std::weak_ordering ComparePreference(const Bundle& a, const Bundle& b);

// A bundle's place in a channel, with the upgrade edges that lead to it.
struct Entry {
  std::string_view name;
  const Bundle* bundle = nullptr;  // Null if the package has no bundle of that name.
  std::string_view replaces;
  std::span<const std::string_view> skips;
  std::string_view skip_range_text;
  version::CatalogRange skip_range;  // Contains nothing if the text is empty or does not parse.

  bool UpgradesFrom(std::string_view bundle_name, const version::Version& version) const;
};

struct Channel {
  std::string_view name;
  std::vector<Entry> entries;  // In catalog order.
  Location location;
};

struct Deprecation {
  enum class Scope { kPackage, kChannel, kBundle };

  Scope scope = Scope::kPackage;
  std::string_view name;
  std::string_view message;
};

struct Package {
  std::string_view name;

  // Set if one of its blobs has the wrong shape. Then only `name` and `digest` are filled in.
  std::optional<Fault> error;

  std::string digest;  // Of its blobs' content, whatever their files and formatting. See LoadOptions.
  std::string_view default_channel;
  std::string_view display_name;          // From the best bundle's olm.csv.metadata, like `keywords`.
  std::string_view keywords;              // One to a line.
  std::vector<Bundle> bundles;            // By ComparePreference, then the greatest name first.
  std::vector<Channel> channels;          // By name.
  std::vector<Deprecation> deprecations;  // In catalog order.
  Location location;                      // Of the olm.package blob; empty if there is none.

  // Null if there is none.
  const Channel* FindChannel(std::string_view channel) const;
};

}  // namespace chandler::catalog
