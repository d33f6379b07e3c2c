#pragma once

#include "tests/cluster/extension_fixture.h"

namespace chandler::test {

// Sets the annotation chandler.dev/KEY, or for "" removes it.
inline absl::Status Annotate(const kube::Ref& ref, std::string_view key, std::string_view value) {
  return Patch(ref, fmt::format("{{metadata: {{annotations: {{chandler.dev/{}: {}}}}}}}", key,
                                value.empty() ? "null" : Quote(value)));
}

// `request` is YAML.
inline absl::StatusOr<json::Value> Preview(std::string_view request) {
  return CallRpc("resolver", "chandler.resolver.v1.ResolverService/Preview", json::Serialize(Yaml(request)));
}

}  // namespace chandler::test
