#include "services/status/adoption/component.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "libs/olm_v0/csv.h"

namespace chandler::adoption {
namespace {

Kind KindOf(kube::Gvk gvk, std::string selector, std::vector<std::string> fields = {}) {
  return {{.gvk = std::move(gvk), .label_selector = std::move(selector)}, {std::move(fields), kLabelManager}};
}

std::vector<Kind> MakeKinds() {
  const std::string managed = fmt::format("{}=true", olm_v0::kManagedLabel);
  const std::string conditions = "status.conditions";
  const std::string rbac = "rbac.authorization.k8s.io";
  const std::string& olm = olm_v0::kCsvKind.group;
  return {
      KindOf(olm_v0::kCsvKind, olm_v0::OriginalCsvs().label_selector,
             {"spec.customresourcedefinitions.owned", "status.phase", "status.reason", "status.message",
              "status.lastUpdateTime", "status.lastTransitionTime"}),
      KindOf({olm, "v1alpha1", "Subscription"}, "",
             {"spec.name", "status.installedCSV", "status.installPlanRef", conditions}),
      KindOf({olm, "v1alpha1", "InstallPlan"}, "", {conditions}),
      KindOf({olm, "v2", "OperatorCondition"}, "", {conditions}),
      KindOf({"", "v1", "Namespace"}, "", {conditions}),
      KindOf(kube::kSecretKind, ""),
      KindOf(kube::kCrdKind, managed, {conditions}),
      KindOf({"apiregistration.k8s.io", "v1", "APIService"}, managed, {conditions}),
      KindOf({"apps", "v1", "Deployment"}, managed, {conditions}),
      KindOf({"", "v1", "Service"}, managed, {conditions}),
      KindOf({"", "v1", "ConfigMap"}, managed),
      KindOf({"", "v1", "ServiceAccount"}, managed),
      KindOf({rbac, "v1", "Role"}, managed),
      KindOf({rbac, "v1", "RoleBinding"}, managed),
      KindOf({rbac, "v1", "ClusterRole"}, managed),
      KindOf({rbac, "v1", "ClusterRoleBinding"}, managed),
  };
}

// Letters and digits, with any of `inner` between them.
bool IsWord(std::string_view text, std::string_view inner) {
  return !text.empty() && absl::ascii_isalnum(text.front()) && absl::ascii_isalnum(text.back()) &&
         std::ranges::all_of(
             text, [&](char c) { return absl::ascii_isalnum(c) || inner.find(c) != std::string_view::npos; });
}

json::Object LabelsFor(const Names& names, const json::Value& value) {
  json::Object labels;
  for (const std::string& name : names) labels[LabelKey(name)] = value;
  return labels;
}

// Even the metadata of a Secret or ConfigMap can hold its data, in an annotation.
kube::Call WithoutContent(kube::Call call) {
  call.version_only = call.ref.gvk.Is("", "Secret") || call.ref.gvk.Is("", "ConfigMap");
  return call;
}

}  // namespace

std::span<const Kind> ComponentKinds() {
  static const std::vector<Kind> kinds = MakeKinds();
  return kinds;
}

const Kind& KindNamed(std::string_view name) {
  return *std::ranges::find(ComponentKinds(), name, &Kind::name);
}

std::string IdOf(std::string_view kind, std::string_view ns, std::string_view name) {
  return fmt::format("{}/{}/{}", kind, ns, name);
}

absl::StatusOr<std::string> FitToLabel(std::string_view name) {
  if (name.empty())
    return absl::InvalidArgumentError("cannot generate component label key: empty name field");
  if (name.size() > kube::kMaxLabelValue) {
    name = name.substr(0, kube::kMaxLabelValue);
    name = name.substr(0, name.find_last_not_of("._-") + 1);
  }
  if (IsWord(name, "._-")) return std::string(name);
  return absl::InvalidArgumentError("cannot generate component label key: unsupported name field");
}

std::string LabelKey(std::string_view name) {
  return fmt::format("{}{}", olm_v0::kComponentLabelPrefix, name);
}

bool CanNameOperator(std::string_view name) {
  return std::ranges::none_of(name, absl::ascii_isupper) &&
         std::ranges::all_of(Split(name, '.'), [](std::string_view part) { return IsWord(part, "-"); });
}

Names OperatorsOf(const kube::Object& object) {
  Names names;
  for (const auto& [key, value] : object.labels) {
    if (key.starts_with(olm_v0::kComponentLabelPrefix))
      names.insert(key.substr(olm_v0::kComponentLabelPrefix.size()));
  }
  return names;
}

Names AppliedOperatorsOf(const kube::Object& object) {
  if (object.managed_fields.empty()) return {};
  const json::Value fields = json::Parse(object.managed_fields).value_or(nullptr);
  const json::Object& applied = json::Members(fields, "f:metadata.f:labels");
  Names names = OperatorsOf(object);
  std::erase_if(names, [&](const std::string& name) { return !applied.contains("f:" + LabelKey(name)); });
  return names;
}

kube::Call ApplyLabels(const kube::Gvk& gvk, const kube::Object& object, const Names& names) {
  json::Object metadata = {{"name", object.name}, {"uid", object.uid}};
  if (!names.empty()) metadata["labels"] = LabelsFor(names, "");
  const json::Object body = {
      {"apiVersion", gvk.ApiVersion()}, {"kind", gvk.kind}, {"metadata", std::move(metadata)}};
  return WithoutContent(kube::Apply({gvk, object.ns, object.name}, json::Serialize(body), kLabelManager));
}

kube::Call RemoveLabels(const kube::Gvk& gvk, const kube::Object& object, const Names& names) {
  json::Value patch;
  json::Edit(patch, "metadata") = {{"uid", object.uid}, {"labels", LabelsFor(names, nullptr)}};
  return WithoutContent(kube::MergePatch({gvk, object.ns, object.name}, json::Serialize(patch)));
}

}  // namespace chandler::adoption
