#include "libs/common/kube/call.h"

#include "libs/common/json/json.h"

namespace chandler::kube {
namespace {

// The manager of what is written by other means than apply.
constexpr char kUpdateManager[] = "chandler";

Call Write(std::string method, Ref ref, std::string content_type, std::string body) {
  return {.method = std::move(method),
          .ref = std::move(ref),
          .query = {{"fieldManager", kUpdateManager}},
          .content_type = std::move(content_type),
          .body = std::move(body)};
}

}  // namespace

http::HeaderList ImpersonationHeaders(const User& user) {
  http::HeaderList headers;
  if (user.name.empty()) return headers;
  if (!user.uid.empty()) headers.emplace_back("Impersonate-Uid", user.uid);
  for (const std::string& group : user.groups) headers.emplace_back("Impersonate-Group", group);
  for (const auto& [key, values] : user.extra) {
    for (const std::string& value : values)
      headers.emplace_back("Impersonate-Extra-" + http::Escape(key), value);
  }
  headers.emplace_back("Impersonate-User", user.name);
  return headers;
}

Call Get(Ref ref) { return {.method = "GET", .ref = std::move(ref)}; }

Call GetMetadata(Ref ref) { return {.method = "GET", .ref = std::move(ref), .metadata_only = true}; }

Call List(const Query& query, bool metadata_only) {
  Call call = {
      .method = "GET", .ref = {query.gvk, query.ns}, .to_collection = true, .metadata_only = metadata_only};
  if (!query.label_selector.empty()) call.query["labelSelector"] = query.label_selector;
  if (!query.field_selector.empty()) call.query["fieldSelector"] = query.field_selector;
  return call;
}

Call Create(Ref ref, std::string body) {
  Call call = Write("POST", std::move(ref), "application/json", std::move(body));
  call.to_collection = true;
  return call;
}

Call Replace(Ref ref, std::string body) {
  return Write("PUT", std::move(ref), "application/json", std::move(body));
}

Call MergePatch(Ref ref, std::string patch) {
  return Write("PATCH", std::move(ref), "application/merge-patch+json", std::move(patch));
}

Call JsonPatch(Ref ref, std::string patch) {
  return Write("PATCH", std::move(ref), "application/json-patch+json", std::move(patch));
}

Call Apply(Ref ref, std::string body, std::string field_manager) {
  Call call = Write("PATCH", std::move(ref), "application/apply-patch+yaml", std::move(body));
  // Looking for repeated keys would make the server parse the body twice. An unknown field fails an apply
  // anyway.
  call.query = {{"fieldManager", std::move(field_manager)}, {"force", "true"}, {"fieldValidation", "Ignore"}};
  return call;
}

Call Delete(Ref ref, std::string_view uid, std::string_view resource_version) {
  json::Object preconditions = {{"uid", uid}};
  if (!resource_version.empty()) preconditions["resourceVersion"] = resource_version;
  return {.method = "DELETE",
          .ref = std::move(ref),
          .content_type = "application/json",
          .body = json::Serialize(json::Object{{"propagationPolicy", "Background"},
                                               {"preconditions", std::move(preconditions)}})};
}

}  // namespace chandler::kube
