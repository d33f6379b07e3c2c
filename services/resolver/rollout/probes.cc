#include "services/resolver/rollout/probes.h"

#include <set>

#include "libs/common/controller/pass.h"

namespace chandler::rollout {
namespace {

json::Object ConditionIsTrue(const char* type) {
  return {{"type", "ConditionEqual"}, {"conditionEqual", json::Object{{"type", type}, {"status", "True"}}}};
}

json::Object PhaseIs(const char* phase) {
  return {{"type", "FieldValue"},
          {"fieldValue", json::Object{{"fieldPath", "status.phase"}, {"value", phase}}}};
}

json::Object AreEqual(const char* a, const char* b) {
  return {{"type", "FieldsEqual"}, {"fieldsEqual", json::Object{{"fieldA", a}, {"fieldB", b}}}};
}

bool IsOutdated(const json::Value& status, int64_t generation) {
  const json::Value& observed = json::At(status, "observedGeneration");
  return observed.is_int64() && observed.get_int64() != generation;
}

std::string ConditionFailure(const json::Value& wanted, const json::Value& fields, int64_t generation) {
  if (!json::At(fields, "status.conditions").is_array()) return "missing .status.conditions";
  const std::string name = fmt::format(".status.condition[{}]", Quote(json::Text(wanted, "type")));
  for (const json::Value& condition : json::Items(fields, "status.conditions")) {
    if (json::Text(condition, "type") != json::Text(wanted, "type")) continue;
    if (IsOutdated(condition, generation)) return name + " outdated";
    const std::string_view status = json::Text(condition, "status");
    return status == json::Text(wanted, "status") ? "" : fmt::format("{} is {}", name, status);
  }
  return "missing " + name;
}

// Workload controllers leave a count out of the status when it is zero.
json::Value FieldOrZeroCount(const json::Value& fields, std::string_view path) {
  const json::Value& value = json::At(fields, path);
  const bool is_count =
      path == "status.replicas" || (path.starts_with("status.") && path.ends_with("Replicas"));
  return value.is_null() && is_count ? json::Value(0) : value;
}

std::string EqualityFailure(const json::Value& wanted, const json::Value& fields) {
  const std::string_view path_a = json::Text(wanted, "fieldA");
  const std::string_view path_b = json::Text(wanted, "fieldB");
  const json::Value a = FieldOrZeroCount(fields, path_a);
  const json::Value b = FieldOrZeroCount(fields, path_b);
  if (a.is_null() || b.is_null()) return Quote(a.is_null() ? path_a : path_b) + " missing";
  if (a == b) return "";
  return fmt::format("{} != {} expected: {} got: {}", Quote(path_a), Quote(path_b), json::Serialize(a),
                     json::Serialize(b));
}

std::string ValueFailure(const json::Value& wanted, const json::Value& fields) {
  const std::string_view path = json::Text(wanted, "fieldPath");
  const json::Value& actual = json::At(fields, path);
  if (actual.is_null()) return "missing key: " + Quote(path);
  if (actual == json::At(wanted, "value")) return "";
  return fmt::format("value at key {0} != {1}; expected: {1} got: {2}", Quote(path),
                     Quote(json::Text(wanted, "value")), json::Serialize(actual));
}

std::string AssertionFailure(const json::Value& assertion, const json::Value& fields, int64_t generation) {
  const std::string_view type = json::Text(assertion, "type");
  if (type == "ConditionEqual")
    return ConditionFailure(json::At(assertion, "conditionEqual"), fields, generation);
  if (type == "FieldsEqual") return EqualityFailure(json::At(assertion, "fieldsEqual"), fields);
  return ValueFailure(json::At(assertion, "fieldValue"), fields);
}

}  // namespace

json::Array DefaultProbes(std::span<const kube::Gvk> kinds) {
  json::Array probes;
  const auto add = [&](const char* group, const char* kind, std::initializer_list<json::Object> assertions) {
    if (std::ranges::none_of(kinds, [&](const kube::Gvk& gvk) { return gvk.Is(group, kind); })) return;
    const json::Object selector = {{"type", "GroupKind"},
                                   {"groupKind", json::Object{{"group", group}, {"kind", kind}}}};
    probes.push_back(json::Object{{"selector", selector},
                                  {"assertions", json::Array(assertions.begin(), assertions.end())}});
  };
  const json::Object all_updated = AreEqual("status.updatedReplicas", "status.replicas");
  add("apiextensions.k8s.io", "CustomResourceDefinition", {ConditionIsTrue("Established")});
  add("cert-manager.io", "Certificate", {ConditionIsTrue("Ready")});
  add("cert-manager.io", "Issuer", {ConditionIsTrue("Ready")});
  add("", "Namespace", {PhaseIs("Active")});
  add("", "PersistentVolumeClaim", {PhaseIs("Bound")});
  add("apps", "StatefulSet", {all_updated, AreEqual("spec.replicas", "status.readyReplicas")});
  add("apps", "Deployment", {all_updated, ConditionIsTrue("Available")});
  return probes;
}

absl::StatusOr<Probes> Probes::Parse(const json::Array& probes) {
  Probes parsed;
  for (const json::Value& probe : probes) {
    Probe& added = parsed.probes_.emplace_back();
    added.assertions = json::Items(probe, "assertions");
    added.kind.group = json::Text(probe, "selector.groupKind.group");
    added.kind.kind = json::Text(probe, "selector.groupKind.kind");
    if (json::Text(probe, "selector.type") != "Label") continue;
    absl::StatusOr<selector::Selector> labels =
        selector::Selector::FromJson(json::At(probe, "selector.label"));
    RETURN_IF_ERROR(Prefixed(fmt::format("progressionProbes[{}].selector.label", parsed.probes_.size() - 1),
                             labels.status()));
    added.labels = *std::move(labels);
  }
  return parsed;
}

std::vector<std::string> Probes::FieldsFor(const kube::Gvk& gvk) const {
  std::set<std::string> fields;
  if (!gvk.Is(kube::kSecretKind.group, kube::kSecretKind.kind)) fields.emplace("status.observedGeneration");
  for (const Probe& probe : probes_) {
    if (!probe.MaySelect(gvk)) continue;
    for (const json::Value& assertion : probe.assertions) {
      if (json::Text(assertion, "type") == "ConditionEqual") fields.emplace("status.conditions");
      for (const char* path : {"fieldsEqual.fieldA", "fieldsEqual.fieldB", "fieldValue.fieldPath"}) {
        fields.emplace(json::Text(assertion, path));
      }
    }
  }
  fields.erase("");
  return {fields.begin(), fields.end()};
}

std::vector<std::string> Probes::Failures(const kube::Gvk& gvk, const kube::Object& object) const {
  if (object.deleted) return {"it is being deleted"};
  if (probes_.empty()) return {};
  const json::Value fields = controller::FieldsOf(object);
  if (IsOutdated(json::At(fields, "status"), object.generation)) return {".status outdated"};
  std::vector<std::string> failures;
  for (const Probe& probe : probes_) {
    if (!probe.MaySelect(gvk) || (probe.labels && !probe.labels->Matches(object.labels))) continue;
    for (const json::Value& assertion : probe.assertions) {
      failures.push_back(AssertionFailure(assertion, fields, object.generation));
    }
  }
  std::erase(failures, "");
  return failures;
}

}  // namespace chandler::rollout
