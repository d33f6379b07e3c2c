#include "tests/support/cluster/objects.h"

#include <absl/time/clock.h>

#include "libs/common/conditions/condition.h"
#include "libs/common/json/documents.h"

namespace chandler::test {
namespace {

// Far more than anything takes, since the machine may be busy and a passing test does not wait for it.
constexpr absl::Duration kPatience = absl::Minutes(2);
constexpr absl::Duration kPollInterval = absl::Milliseconds(25);

absl::StatusOr<json::Value> TryGet(const kube::Ref& ref) {
  const absl::StatusOr<std::string> reply = Admin().Send(kube::Get(ref));
  if (kube::IsGone(reply.status())) return json::Value();
  RETURN_IF_ERROR(reply);
  return json::Parse(*reply);
}

absl::Status AwaitServed(const json::Value& crd) {
  const kube::Gvk gvk = {std::string(json::Text(crd, "spec.group")), "",
                         std::string(json::Text(crd, "spec.names.kind"))};
  const testing::AssertionResult served =
      Eventually([&] { return IsOk(Admin().Send(kube::List({gvk}, true))); });
  return served ? absl::OkStatus() : absl::DeadlineExceededError(served.message());
}

}  // namespace

kube::Ref CatalogRef(std::string name) {
  return {{"olm.operatorframework.io", "v1", "ClusterCatalog"}, "", std::move(name)};
}

kube::Ref ExtensionRef(std::string name) {
  return {{"olm.operatorframework.io", "v1", "ClusterExtension"}, "", std::move(name)};
}

kube::Ref ClusterOperatorRef(std::string name) {
  return {{"config.openshift.io", "v1", "ClusterOperator"}, "", std::move(name)};
}

absl::Status Apply(std::string_view documents) {
  ASSIGN_OR_RETURN(const std::vector<json::Value> objects, json::ParseDocuments(documents));
  for (const json::Value& object : objects) RETURN_IF_ERROR(ApplyObject(object));
  return absl::OkStatus();
}

absl::Status ApplyObject(const json::Value& object) {
  const kube::Ref ref = RefOf(object);
  RETURN_IF_ERROR(Admin().Send(kube::Apply(ref, json::Serialize(object), "test")));
  return ref.gvk == kube::kCrdKind ? AwaitServed(object) : absl::OkStatus();
}

absl::Status Patch(const kube::Ref& ref, std::string_view patch, const std::string& subresource) {
  ASSIGN_OR_RETURN(const json::Value parsed, json::ParseDocument(patch));
  kube::Call call = kube::MergePatch(ref, json::Serialize(parsed));
  call.subresource = subresource;
  return Admin().Send(std::move(call)).status();
}

absl::Status DeleteObject(const kube::Ref& ref) {
  ASSIGN_OR_RETURN(const json::Value object, TryGet(ref));
  if (object.is_null()) return absl::OkStatus();
  const absl::Status deleted = Admin().Send(kube::Delete(ref, json::Text(object, "metadata.uid"))).status();
  return kube::IsGone(deleted) ? absl::OkStatus() : deleted;
}

json::Value GetObject(const kube::Ref& ref) { return TryGet(ref).value(); }

json::Array ListObjects(const kube::Query& query) {
  kube::Call call = kube::List(query, false);
  call.query.erase("limit");
  json::Array items = json::Items(json::Parse(Admin().Send(std::move(call)).value()).value(), "items");
  // The items of a built-in kind do not say what they are.
  for (json::Value& item : items)
    json::Edit(item).insert({{"apiVersion", query.gvk.ApiVersion()}, {"kind", query.gvk.kind}});
  return items;
}

std::string ConditionOf(const json::Value& object, std::string_view type) {
  const conditions::Conditions all = conditions::FromJson(json::Items(object, "status.conditions"));
  const conditions::Condition* found = conditions::Find(all, type);
  return found == nullptr ? "absent"
                          : fmt::format("{} {}: {}", ToText(found->status), found->reason, found->message);
}

testing::AssertionResult Eventually(const std::function<testing::AssertionResult()>& check) {
  const absl::Time deadline = absl::Now() + kPatience;
  while (true) {
    const testing::AssertionResult result = check();
    if (result || absl::Now() > deadline) return result;
    absl::SleepFor(kPollInterval);
  }
}

testing::AssertionResult Await(const kube::Ref& ref,
                               const std::function<bool(const json::Value&)>& predicate) {
  return Eventually([&] {
    absl::StatusOr<json::Value> object = TryGet(ref);
    if (!object.ok()) return IsOk(object);
    if (predicate(*object)) return testing::AssertionSuccess();
    if (object->is_object()) json::Edit(*object, "metadata").erase("managedFields");
    return testing::AssertionFailure() << ref.ToText() << " is still " << json::Serialize(*object);
  });
}

testing::AssertionResult AwaitGone(const kube::Ref& ref) { return Await(ref, &json::Value::is_null); }

testing::AssertionResult AwaitCondition(const kube::Ref& ref, std::string_view type, std::string_view start,
                                        std::string_view part) {
  return Await(ref, [&](const json::Value& object) {
    const conditions::Conditions all = conditions::FromJson(json::Items(object, "status.conditions"));
    const conditions::Condition* found = conditions::Find(all, type);
    const int64_t observed = found == nullptr ? 0 : found->observed_generation;
    if (observed != 0 && observed != json::Integer(object, "metadata.generation")) return false;
    const std::string text = ConditionOf(object, type);
    return text.starts_with(start) && text.find(part) != std::string::npos;
  });
}

}  // namespace chandler::test
