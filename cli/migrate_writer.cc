#include "cli/migrate_writer.h"

#include "cli/migrate/olm_v0.h"

namespace chandler::cli::migration {

absl::StatusOr<json::Value> Writer::Read(kube::Call call) {
  absl::StatusOr<json::Value> object = client_.ReadJson(std::move(call));
  if (kube::IsGone(object.status())) return json::Value();
  if (obstacles_ == nullptr || !absl::IsPermissionDenied(object.status())) return object;
  obstacles_->emplace(object.status().message());
  return json::Value();
}

absl::StatusOr<std::vector<json::Value>> Writer::List(const kube::Query& query, bool metadata_only) {
  absl::StatusOr<std::vector<json::Value>> objects = ReadAll(client_, query, metadata_only);
  return absl::IsUnimplemented(objects.status()) ? std::vector<json::Value>() : std::move(objects);
}

absl::Status Writer::Write(kube::Call call) {
  const bool is_creation = call.method == "POST";
  const std::string subject = migrate::Describe(call.ref);
  call.metadata_only = true;
  if (obstacles_ != nullptr) call.query["dryRun"] = "All";
  const absl::Status status = client_.Send(std::move(call)).status();
  if (status.ok() || (kube::IsGone(status) && !is_creation)) return absl::OkStatus();
  if (obstacles_ == nullptr || absl::IsUnavailable(status)) return Prefixed(subject, status);
  if (!absl::IsAborted(status)) obstacles_->insert(fmt::format("{}: {}", subject, status));
  return absl::OkStatus();
}

absl::Status Writer::With(const kube::Call& read,
                          const std::function<absl::Status(const json::Value&)>& act) {
  for (int attempt = 1;; ++attempt) {
    ASSIGN_OR_RETURN(const json::Value live, Read(read));
    absl::Status acted = live.is_null() ? absl::OkStatus() : act(live);
    if (!absl::IsAborted(acted) || attempt == kMaxAttempts) return acted;
  }
}

absl::Status Writer::Amend(const kube::Call& read, const Patcher& patch_for, const std::string& subresource) {
  return With(read, [&](const json::Value& live) {
    json::Value patch = patch_for(live);
    if (patch.is_null()) return absl::OkStatus();
    json::Edit(patch, "metadata")["resourceVersion"] = json::At(live, "metadata.resourceVersion");
    kube::Call call = kube::MergePatch(read.ref, json::Serialize(patch));
    call.subresource = subresource;
    return Write(std::move(call));
  });
}

absl::Status Writer::Delete(const kube::Ref& ref, const json::Value& live, std::string_view policy) {
  kube::Call call =
      kube::Delete(ref, json::Text(live, "metadata.uid"), json::Text(live, "metadata.resourceVersion"));
  ASSIGN_OR_RETURN(json::Value options, json::Parse(call.body));
  json::Edit(options)["propagationPolicy"] = policy;
  // A deletion that has a body ignores its query.
  if (obstacles_ != nullptr) json::Edit(options)["dryRun"] = json::ToArray({"All"});
  call.body = json::Serialize(options);
  return Write(std::move(call));
}

absl::Status Writer::DeleteIf(const kube::Ref& ref, const Test& is_due) {
  return With(kube::GetMetadata(ref), [&](const json::Value& live) {
    return !kube::IsBeingDeleted(live) && is_due(live) ? Delete(ref, live, "Background") : absl::OkStatus();
  });
}

absl::Status Writer::DeleteAll(const kube::Query& query, const Test& is_due) {
  ASSIGN_OR_RETURN(const auto objects, List(query, /*metadata_only=*/true));
  for (const json::Value& object : objects) {
    if (!is_due(object)) continue;
    RETURN_IF_ERROR(DeleteIf({query.gvk, kube::NamespaceOf(object), kube::NameOf(object)}, is_due));
    if (obstacles_ != nullptr) break;  // A CSV may have a copy in each of thousands of namespaces.
  }
  return absl::OkStatus();
}

}  // namespace chandler::cli::migration
