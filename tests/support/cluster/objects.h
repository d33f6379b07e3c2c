#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "services/resolver/rollout/inventory.h"
#include "tests/support/cluster/cluster.h"

// Reads, writes and awaits objects on the test cluster, as its administrator.
namespace chandler::test {

using rollout::RefOf;

kube::Ref CatalogRef(std::string name);
kube::Ref ExtensionRef(std::string name);
kube::Ref ClusterOperatorRef(std::string name);

// Applies every document of a YAML or JSON text, in order. After a CRD it waits until the kind is served.
absl::Status Apply(std::string_view documents);
absl::Status ApplyObject(const json::Value& object);

// A merge patch, in YAML or JSON.
absl::Status Patch(const kube::Ref& ref, std::string_view patch, const std::string& subresource = "");

// Starts the deletion. OK if there is no such object.
absl::Status DeleteObject(const kube::Ref& ref);

// Null if there is no such object. Throws on any other failure.
json::Value GetObject(const kube::Ref& ref);
json::Array ListObjects(const kube::Query& query);

// "STATUS REASON: MESSAGE" of that entry of status.conditions, or "absent".
std::string ConditionOf(const json::Value& object, std::string_view type);

// Polls until `check` succeeds, and gives its last failure if that takes over two minutes.
testing::AssertionResult Eventually(const std::function<testing::AssertionResult()>& check);

// These show the object's last state if they give up. The predicate gets null while there is no object.
testing::AssertionResult Await(const kube::Ref& ref,
                               const std::function<bool(const json::Value&)>& predicate);
testing::AssertionResult AwaitGone(const kube::Ref& ref);

// Until ConditionOf starts with `start`, such as "True" or "False Blocked", and contains `part`. A condition
// that says it is for an older generation does not count.
testing::AssertionResult AwaitCondition(const kube::Ref& ref, std::string_view type, std::string_view start,
                                        std::string_view part = "");

}  // namespace chandler::test
