#include "libs/common/controller/crd_installer.h"

#include <spdlog/spdlog.h>

#include "libs/common/base/digest.h"
#include "libs/common/json/documents.h"

namespace chandler::controller {
namespace {

constexpr char kManifestHashAnnotation[] = "chandler.dev/manifest-hash";
constexpr char kWidenedAnnotation[] = "chandler.dev/widened";

}  // namespace

CrdInstaller::CrdInstaller(std::map<std::string, std::string_view> manifests, const mirror::Channel& watcher,
                           kube::Client& client, Leader& leader, Predecessor predecessor)
    : manifests_(std::move(manifests)),
      predecessor_(std::move(predecessor)),
      controller_(
          {.name = "crd-installer", .workers = static_cast<int>(manifests_.size()), .leader = &leader},
          client, std::bind_front(&CrdInstaller::Reconcile, this)) {
  for (const auto& [name, manifest] : manifests_) {
    const kube::Query query = {.gvk = kube::kCrdKind, .field_selector = "metadata.name=" + name};
    controller_.Watch(mirrors_.try_emplace(name, watcher, query).first->second, ByName);
    controller_.Enqueue(name);
  }
}

absl::StatusOr<Outcome> CrdInstaller::Reconcile(const std::string& name, Pass& pass) const {
  const mirror::Mirror& mirror = mirrors_.at(name);
  const kube::ObjectPtr live = mirror.Find(name);
  const std::string hash = Sha256Hex(manifests_.at(name));
  bool must_widen = false;
  if (live) {
    const bool is_ours = Lookup(live->labels, "app.kubernetes.io/managed-by") == "chandler";
    must_widen =
        predecessor_.names.contains(name) && (!is_ours || live->annotations.contains(kWidenedAnnotation));
    const bool is_due = is_ours ? Lookup(live->annotations, kManifestHashAnnotation) != hash : must_widen;
    if (!is_due || live->deleted) return Outcome::Done();
  }
  ASSIGN_OR_RETURN(json::Value crd, json::ParseDocument(manifests_.at(name)));
  if (must_widen) {
    ASSIGN_OR_RETURN(const json::Value whole, pass.client().ReadJson(kube::Get({kube::kCrdKind, "", name})));
    absl::StatusOr<json::Value> widened = predecessor_.widen(whole, std::move(crd));
    if (!widened.ok()) {
      spdlog::error("leaving CRD {} as it is: {}", name, widened.status());
      return Outcome::Done();
    }
    crd = *std::move(widened);
    json::Edit(crd, "metadata.annotations")[kWidenedAnnotation] = "true";
  }
  json::Edit(crd, "metadata.annotations")[kManifestHashAnnotation] = hash;
  json::Edit(crd, "metadata")["resourceVersion"] = live ? live->resource_version : kube::kOnlyIfAbsent;
  RETURN_IF_ERROR(
      pass.Write(mirror, kube::Apply({kube::kCrdKind, "", name}, json::Serialize(crd), "chandler")));
  spdlog::info("{} CRD {}", live ? "upgraded" : "installed", name);
  return Outcome::Done();
}

}  // namespace chandler::controller
