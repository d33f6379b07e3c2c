// Stands in for the kubelet and cert-manager on a cluster that runs no pods: marks Deployments available,
// unless the first container's image contains "never-ready", and Issuers and Certificates ready.

#include <csignal>
#include <thread>

#include <spdlog/spdlog.h>
#include <unistd.h>

#include "libs/common/base/clock.h"
#include "libs/common/conditions/condition.h"
#include "libs/common/controller/work_queue.h"
#include "libs/common/json/json.h"
#include "libs/common/kube/follow.h"

namespace chandler::standin {
namespace {

// The status that an object lacks, or null.
using StatusFor = json::Value (*)(const json::Value& object);

json::Array TrueCondition(const std::string& type, const std::string& reason) {
  return conditions::ToJson(conditions::Conditions{
      {.type = type, .status = conditions::Truth::kTrue, .reason = reason, .last_transition = absl::Now()}});
}

// Once for each generation, so that a test can write another status and have it stay.
json::Value DeploymentStatus(const json::Value& deployment) {
  const int64_t generation = json::Integer(deployment, "metadata.generation");
  const json::Array& containers = json::Items(deployment, "spec.template.spec.containers");
  if (json::Integer(deployment, "status.observedGeneration") == generation || containers.empty() ||
      json::Text(containers.front(), "image").find("never-ready") != std::string_view::npos) {
    return nullptr;
  }
  json::Object status = {{"observedGeneration", generation}};
  for (const char* count : {"replicas", "updatedReplicas", "readyReplicas", "availableReplicas"}) {
    status[count] = json::Integer(deployment, "spec.replicas");
  }
  status["conditions"] = TrueCondition("Available", "MinimumReplicasAvailable");
  return status;
}

json::Value ReadyStatus(const json::Value& object) {
  if (!json::Items(object, "status.conditions").empty()) return nullptr;
  return json::Object{{"conditions", TrueCondition("Ready", "Ready")}};
}

// Follows one kind on one thread and writes on another, since a follower must not block.
class Marker : private kube::Follower {
 public:
  Marker(kube::Client& client, kube::Gvk gvk, StatusFor status_for)
      : client_(client),
        gvk_(std::move(gvk)),
        status_for_(status_for),
        follower_([this](const std::stop_token& stop) { kube::Follow(client_, {gvk_}, false, *this, stop); }),
        writer_([this](const std::stop_token& stop) {
          while (const std::optional<std::string> patch = patches_.Take(stop)) {
            if (!Write(*patch)) patches_.AddAt(*patch, absl::Now() + absl::Milliseconds(200));
            patches_.Done(*patch);
          }
        }) {}

 private:
  absl::Status OnChanged(std::string_view text) override {
    ASSIGN_OR_RETURN(const json::Value object, json::Parse(text));
    json::Value patch = json::Object{{"status", status_for_(object)}};
    if (json::At(patch, "status").is_null()) return absl::OkStatus();
    for (const char* field : {"name", "namespace", "resourceVersion"}) {
      json::Edit(patch, "metadata")[field] = json::Text(json::At(object, "metadata"), field);
    }
    patches_.Add(json::Serialize(patch));
    return absl::OkStatus();
  }

  absl::Status OnDeleted(std::string_view /*text*/) override { return absl::OkStatus(); }

  // False if it is worth another try. After a conflict it is not: the newer version brings its own patch.
  bool Write(const std::string& patch) {
    const kube::Object object = kube::ReadObject(patch).value();
    kube::Call call = kube::MergePatch({gvk_, object.ns, object.name}, patch);
    call.subresource = "status";
    absl::Status sent = client_.Send(call).status();
    if (kube::IsGone(sent)) {  // A bare CRD has no status subresource.
      call.subresource.clear();
      sent = client_.Send(call).status();
    }
    if (sent.ok() || kube::IsGone(sent) || absl::IsAborted(sent)) return true;
    spdlog::warn("{}: {}", call.ref.ToText(), sent);
    return absl::IsInvalidArgument(sent);
  }

  kube::Client& client_;
  const kube::Gvk gvk_;
  const StatusFor status_for_;
  controller::WorkQueue patches_;  // A patch is its own key.
  std::jthread follower_;
  std::jthread writer_;
};

}  // namespace
}  // namespace chandler::standin

int main(int argc, char** argv) {
  using namespace chandler;
  const absl::StatusOr<kube::Config> config =
      argc == 3 && std::string_view(argv[1]) == "--kubeconfig"
          ? kube::LoadConfig(argv[2])
          : absl::InvalidArgumentError("usage: deployment-standin --kubeconfig FILE");
  if (!config.ok()) {
    fmt::print(stderr, "{}\n", config.status());
    return 2;
  }
  std::signal(SIGPIPE, SIG_IGN);
  kube::Client client(*config);
  const standin::Marker deployments(client, {"apps", "v1", "Deployment"}, standin::DeploymentStatus);
  const standin::Marker issuers(client, {"cert-manager.io", "v1", "Issuer"}, standin::ReadyStatus);
  const standin::Marker certificates(client, {"cert-manager.io", "v1", "Certificate"}, standin::ReadyStatus);
  pause();  // Until it is killed.
}
