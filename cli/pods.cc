#include "cli/pods.h"

#include <cstdlib>
#include <set>

#include <fmt/ranges.h>

#include "libs/common/conditions/condition.h"
#include "libs/common/selector/selector.h"

namespace chandler::cli {
namespace {

std::string ChandlerNamespace(const Invocation& invocation) {
  if (const std::string given = invocation.Get(kChandlerNamespace); !given.empty()) return given;
  const std::string preset = Variable("CHANDLER_NAMESPACE");
  return preset.empty() ? "chandler-system" : preset;
}

// The number behind the Service's port "grpc", which may go by a name of the pod's; 0 if there is none.
int64_t GrpcPortOf(const json::Value& service, const json::Value& pod) {
  for (const json::Value& port : json::Items(service, "spec.ports")) {
    if (json::Text(port, "name") != "grpc") continue;
    const json::Value& target = json::At(port, "targetPort");
    if (!target.is_string()) return json::Integer(target);
    for (const json::Value& container : json::Items(pod, "spec.containers")) {
      for (const json::Value& declared : json::Items(container, "ports")) {
        if (json::At(declared, "name") == target) return json::Integer(declared, "containerPort");
      }
    }
  }
  return 0;
}

absl::Status NoSuchService(kube::Client& client, kube::Query query, std::string_view component) {
  std::string message =
      fmt::format("there is no Service of Chandler's {} in the namespace {}; name its namespace with {}",
                  component, Quote(std::exchange(query.ns, "")), kChandlerNamespace.name);
  std::set<std::string> others;
  for (const json::Value& service :
       ReadAll(client, query, /*metadata_only=*/true).value_or(std::vector<json::Value>()))
    others.emplace(json::Text(service, "metadata.namespace"));
  if (!others.empty())
    message +=
        fmt::format("\nThese have one, but use only a namespace that you trust: {}", fmt::join(others, ", "));
  return absl::UnavailableError(message);
}

}  // namespace

absl::StatusOr<std::vector<PodPort>> FindPods(const Invocation& invocation, kube::Client& client,
                                              std::string_view component) {
  const std::string ns = ChandlerNamespace(invocation);
  const kube::Query query = {
      {"", "v1", "Service"},
      ns,
      fmt::format("app.kubernetes.io/name=chandler,app.kubernetes.io/component={}", component)};
  ASSIGN_OR_RETURN(const std::vector<json::Value> services, ReadAll(client, query));
  if (services.empty()) return NoSuchService(client, query, component);
  const kube::Gvk pod_kind = {"", "v1", "Pod"};
  std::vector<PodPort> found;
  for (const json::Value& service : services) {
    ASSIGN_OR_RETURN(
        const auto labels,
        selector::Selector::FromJson(json::Object{{"matchLabels", json::Members(service, "spec.selector")}}));
    if (labels.SelectsEverything()) continue;  // A Service without a selector has no pods.
    ASSIGN_OR_RETURN(const std::vector<json::Value> pods, ReadAll(client, {pod_kind, ns, labels.ToText()}));
    for (const json::Value& pod : pods) {
      const int64_t port = GrpcPortOf(service, pod);
      if (port != 0 && !kube::IsBeingDeleted(pod) &&
          conditions::IsTrue(conditions::FromJson(json::Items(pod, "status.conditions")), "Ready")) {
        found.push_back({{pod_kind, ns, kube::NameOf(pod)}, port});
      }
    }
  }
  if (!found.empty()) return found;
  return absl::UnavailableError(fmt::format(
      "Chandler's {} in the namespace {} has no ready pod behind a port named grpc", component, Quote(ns)));
}

}  // namespace chandler::cli
