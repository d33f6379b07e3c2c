#pragma once

#include <string>
#include <string_view>

#include <fmt/format.h>

#include "libs/common/json/json.h"
#include "libs/common/kube/call.h"
#include "libs/common/kube/object.h"

// OLM v0's ClusterServiceVersion (CSV), and the marks by which OLM v0 ties other objects to one.
namespace chandler::olm_v0 {

inline const kube::Gvk kCsvKind = {"operators.coreos.com", "v1alpha1", "ClusterServiceVersion"};

// On a CSV.
inline constexpr char kCopiedFromLabel[] = "olm.copiedFrom";
inline constexpr char kHomeAnnotation[] = "olm.operatorNamespace";
inline constexpr char kPropertiesAnnotation[] = "operatorframework.io/properties";  // The catalog's.

// On what belongs to one.
inline constexpr char kManagedLabel[] = "olm.managed";
inline constexpr char kOwnerLabel[] = "olm.owner";
inline constexpr char kOwnerKindLabel[] = "olm.owner.kind";
inline constexpr char kOwnerNamespaceLabel[] = "olm.owner.namespace";
inline constexpr std::string_view kComponentLabelPrefix = "operators.coreos.com/";

// Leaves out the copies that are labelled as such, of which every namespace may have one. IsCopy finds the
// rest.
inline kube::Query OriginalCsvs(std::string ns = {}) {
  return {.gvk = kCsvKind, .ns = std::move(ns), .label_selector = fmt::format("!{}", kCopiedFromLabel)};
}

// Whether a CSV only advertises one in another namespace. `fields` must include status.reason.
inline bool IsCopy(const kube::Object& csv, const json::Value& fields) {
  const auto home = csv.annotations.find(kHomeAnnotation);
  return json::Text(fields, "status.reason") == "Copied" || csv.labels.contains(kCopiedFromLabel) ||
         (home != csv.annotations.end() && home->second != csv.ns);
}

}  // namespace chandler::olm_v0
