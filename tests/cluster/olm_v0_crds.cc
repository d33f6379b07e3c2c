#include "tests/cluster/olm_v0_crds.h"

#include <absl/strings/ascii.h>

#include "libs/common/base/files.h"
#include "tests/support/base/paths.h"
#include "tests/support/cluster/objects.h"

namespace chandler::test {
namespace {

constexpr const char* kOlmV0Kinds[] = {"Subscription", "InstallPlan", "ClusterServiceVersion",
                                       "OperatorGroup"};

std::string OlmV0Plural(const char* kind) { return absl::AsciiStrToLower(kind) + "s"; }

kube::Ref OlmV0CrdRef(const char* kind) {
  return {kube::kCrdKind, "", OlmV0Plural(kind) + ".operators.coreos.com"};
}

std::string OlmV0Crd(const char* kind) {
  const std::string plural = OlmV0Plural(kind);
  const bool is_group = plural == "operatorgroups";
  if (HasShared() && !is_group)
    return ReadFile(SharedPath(fmt::format("corpus/crds/olm-v0/operators.coreos.com_{}.yaml", plural)))
        .value();
  return fmt::format(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {0}.operators.coreos.com}}
spec:
  group: operators.coreos.com
  scope: Namespaced
  names: {{kind: {1}, plural: {0}}}
  versions:
    - name: {2}
      served: true
      storage: true
      subresources: {{status: {{}}}}
      schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}
)",
                     plural, kind, is_group ? "v1" : "v1alpha1");
}

void RequireForOlmV0(const testing::AssertionResult& result) {
  if (!result) throw std::runtime_error(result.message());
}

}  // namespace

void InstallOlmV0Crds() {
  for (const char* kind : kOlmV0Kinds) RequireForOlmV0(IsOk(Apply(OlmV0Crd(kind))));
}

void RemoveOlmV0Crds() {
  for (const char* kind : kOlmV0Kinds) RequireForOlmV0(IsOk(DeleteObject(OlmV0CrdRef(kind))));
  for (const char* kind : kOlmV0Kinds) RequireForOlmV0(AwaitGone(OlmV0CrdRef(kind)));
}

}  // namespace chandler::test
