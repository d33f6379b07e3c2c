#pragma once

#include <string>
#include <vector>

#include "services/resolver/catalog/package.h"

namespace chandler::solve {

inline constexpr size_t kMaxConstraintBytes = 131072;
inline constexpr int kMaxConstraintDepth = 32;

// A test that one selected bundle must pass as a whole. It may be the bundle that declares it.
struct Requirement {
  enum class Kind {
    kPackage,
    kApi,
    kLabel,
    kAll,
    kAny,
    kNot,
    kUnusable,  // Malformed, or with a `cel` rule. Nothing passes it.
  };

  Kind kind = Kind::kUnusable;
  std::string name;     // The package, the API's kind, the label, or what makes it unusable.
  std::string version;  // The package's range as written, or the API's version.
  std::string group;
  version::CatalogRange range;
  std::vector<Requirement> terms;
  std::string message;  // The authors' failureMessage, nested ones included.

  catalog::Gvk gvk() const { return {group, version, name}; }

  bool PassedBy(const catalog::Bundle& bundle) const;

  // Such as `package etcd >=1.0.0`; safe to print.
  std::string ToText() const;

  // The package, API and label terms that ask for something, as opposed to ruling it out.
  std::vector<const Requirement*> PositiveTerms() const;
};

Requirement ParseRequirement(const catalog::Property& property);

// In the order of its properties, without those that the bundle itself passes.
std::vector<Requirement> RequirementsOf(const catalog::Bundle& bundle);

bool Provides(const catalog::Bundle& bundle, const catalog::Gvk& gvk);

// Such as `API Widget (example.com/v1)`; safe to print.
std::string ApiText(const catalog::Gvk& gvk);

}  // namespace chandler::solve
