#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace chandler::kube {

struct Gvk {
  std::string group;    // Empty for the core group.
  std::string version;  // Empty asks for the server's preferred one.
  std::string kind;

  static Gvk Of(std::string_view api_version, std::string_view kind);
  std::string ApiVersion() const;
  bool Is(std::string_view other_group, std::string_view other_kind) const {
    return group == other_group && kind == other_kind;
  }

  auto operator<=>(const Gvk&) const = default;
};

// Names one object. The namespace of a cluster-scoped kind is ignored.
struct Ref {
  Gvk gvk;
  std::string ns;
  std::string name;

  // "Deployment.apps/v1 ns/name".
  std::string ToText() const;

  auto operator<=>(const Ref&) const = default;
};

inline const Gvk kCrdKind = {"apiextensions.k8s.io", "v1", "CustomResourceDefinition"};
inline const Gvk kSecretKind = {"", "v1", "Secret"};

// Where client-side `kubectl apply` keeps a copy of the whole object.
inline constexpr char kLastAppliedAnnotation[] = "kubectl.kubernetes.io/last-applied-configuration";

inline constexpr size_t kMaxLabelValue = 63;

// Whether `text` can stand as one segment of an API path without changing its meaning.
bool IsPathSegment(std::string_view text);

// Orders two resource versions of one kind. Versions that are not numbers have no order, so give true.
bool IsAtLeast(std::string_view version, std::string_view other);

}  // namespace chandler::kube
