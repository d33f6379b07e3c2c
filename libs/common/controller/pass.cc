#include "libs/common/controller/pass.h"

namespace chandler::controller {

json::Value FieldsOf(const kube::Object& object, std::string_view path) {
  return object.fields.empty() ? json::Value() : json::ParsePart(object.fields, path).value_or(nullptr);
}

json::Object ControllerReference(const kube::Gvk& gvk, const kube::Object& owner) {
  return {{"apiVersion", gvk.ApiVersion()},
          {"kind", gvk.kind},
          {"name", owner.name},
          {"uid", owner.uid},
          {"controller", true},
          {"blockOwnerDeletion", true}};
}

absl::StatusOr<kube::Object> Pass::Write(const mirror::Mirror& mirror, kube::Call call) {
  call.metadata_only = mirror.projection().fields.empty();
  ASSIGN_OR_RETURN(kube::Object result, client_->Read(std::move(call), mirror.projection()));
  Wrote(mirror, result);
  return result;
}

void Pass::Wrote(const mirror::Store& mirror, const kube::Object& result) {
  mirror.Expect(result.resource_version);
  std::string& highest = written_[&mirror];
  if (kube::IsAtLeast(result.resource_version, highest)) highest = result.resource_version;
}

absl::Status Pass::SetStatus(const mirror::Mirror& mirror, kube::Object& object, const json::Value& status) {
  if (FieldsOf(object, "status") == status) return absl::OkStatus();
  const json::Array patch = {
      json::Object{
          {"op", "replace"}, {"path", "/metadata/resourceVersion"}, {"value", object.resource_version}},
      json::Object{{"op", "add"}, {"path", "/status"}, {"value", status}}};
  kube::Call call = kube::JsonPatch(mirror.RefOf(object), json::Serialize(patch));
  call.subresource = "status";
  absl::StatusOr<kube::Object> written = Write(mirror, std::move(call));
  RETURN_IF_ERROR(Prefixed("error updating status", written.status()));
  object = *std::move(written);
  return absl::OkStatus();
}

absl::Status Pass::SetFinalizer(const mirror::Mirror& mirror, kube::Object& object,
                                std::string_view finalizer, bool present) {
  if (object.HasFinalizer(finalizer) == present) return absl::OkStatus();
  std::vector<std::string> finalizers = object.finalizers;
  std::erase(finalizers, finalizer);
  if (present) finalizers.emplace_back(finalizer);
  const absl::Status patched = PatchMetadata(mirror, object, {{"finalizers", json::ToArray(finalizers)}});
  return !present && kube::IsGone(patched) ? absl::OkStatus()
                                           : Prefixed("error updating finalizers", patched);
}

absl::Status Pass::PatchMetadata(const mirror::Mirror& mirror, kube::Object& object, json::Object metadata) {
  metadata["resourceVersion"] = object.resource_version;
  const json::Object patch = {{"metadata", std::move(metadata)}};
  ASSIGN_OR_RETURN(object, Write(mirror, kube::MergePatch(mirror.RefOf(object), json::Serialize(patch))));
  return absl::OkStatus();
}

bool Pass::AwaitWrites(absl::Duration patience) const {
  return std::ranges::all_of(
      written_, [&](const auto& entry) { return entry.first->AwaitVersion(entry.second, patience); });
}

}  // namespace chandler::controller
