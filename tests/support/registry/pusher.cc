#include "tests/support/registry/pusher.h"

#include <stdexcept>

#include <absl/strings/escaping.h>

#include "libs/common/base/digest.h"

namespace chandler::test {
namespace {

constexpr std::string_view kOciManifest = "application/vnd.oci.image.manifest.v1+json";
constexpr std::string_view kOciIndex = "application/vnd.oci.image.index.v1+json";

std::string_view RepositoryOf(std::string_view name) { return name.substr(0, name.find(':')); }

std::shared_ptr<const http::Transport> WithoutProxy(http::Transport transport) {
  transport.proxy = "";
  return std::make_shared<const http::Transport>(std::move(transport));
}

}  // namespace

Pusher::Pusher(std::string host, http::Transport transport, const std::string& user_and_password)
    : host_(std::move(host)),
      origin_((transport.trusted_certificates.empty() ? "http://" : "https://") + host_),
      transport_(WithoutProxy(std::move(transport))),
      authorization_(user_and_password.empty() ? "" : "Basic " + absl::Base64Escape(user_and_password)) {}

absl::StatusOr<http::Response> Pusher::Try(http::Request request) {
  if (request.url.starts_with('/')) request.url.insert(0, origin_);
  if (!authorization_.empty()) request.headers["Authorization"] = authorization_;
  request.transport = transport_;
  ASSIGN_OR_RETURN(http::Response response, client_.Send(request));
  if (response.ok()) return response;
  return absl::UnavailableError(
      fmt::format("{} {}: {} {}", request.method, request.url, response.code, response.body));
}

http::Response Pusher::Send(http::Request request) {
  absl::StatusOr<http::Response> response = Try(std::move(request));
  if (!response.ok()) throw std::runtime_error(response.status().ToString());
  return *std::move(response);
}

bool Pusher::IsReady() { return Try({.url = "/v2/"}).ok(); }

json::Object Pusher::PushBlob(std::string_view repository, std::string_view media_type,
                              const std::string& bytes) {
  const std::string digest = "sha256:" + Sha256Hex(bytes);
  const http::Response upload =
      Send({.method = "POST", .url = fmt::format("/v2/{}/blobs/uploads/", repository)});
  Send({.method = "PUT",
        .url = fmt::format("{}&digest={}", Lookup(upload.headers, "location"), digest),
        .headers = {{"Content-Type", "application/octet-stream"}},
        .body = bytes});
  return {{"mediaType", media_type}, {"digest", digest}, {"size", bytes.size()}};
}

std::string Pusher::PushManifest(std::string_view name, const json::Value& manifest) {
  const std::string_view repository = RepositoryOf(name);
  const std::string body = json::Serialize(manifest);
  Send({.method = "PUT",
        .url = fmt::format("/v2/{}/manifests/{}", repository, name.substr(repository.size() + 1)),
        .headers = {{"Content-Type", std::string(json::Text(manifest, "mediaType"))}},
        .body = body});
  return fmt::format("{}/{}@sha256:{}", host_, repository, Sha256Hex(body));
}

std::string Pusher::Push(std::string_view name, const TestImage& image) {
  const bool docker = image.docker_format;
  json::Array layers;
  for (const std::string& layer : image.layers) {
    layers.push_back(PushBlob(RepositoryOf(name),
                              docker ? "application/vnd.docker.image.rootfs.diff.tar.gzip"
                                     : "application/vnd.oci.image.layer.v1.tar+gzip",
                              layer));
  }
  json::Value config = {{"architecture", "amd64"}, {"os", "linux"}};
  json::Edit(config, "config.Labels") = json::ToObject(image.labels);
  return PushManifest(
      name, {{"schemaVersion", 2},
             {"mediaType", docker ? "application/vnd.docker.distribution.manifest.v2+json" : kOciManifest},
             {"config", PushBlob(RepositoryOf(name),
                                 docker ? "application/vnd.docker.container.image.v1+json"
                                        : "application/vnd.oci.image.config.v1+json",
                                 json::Serialize(config))},
             {"layers", layers}});
}

std::string Pusher::PushBundle(std::string_view name, const std::filesystem::path& folder) {
  return Push(name, {.layers = {Tar(FolderEntries(folder))}});
}

std::string Pusher::PushCatalog(std::string_view name, const std::filesystem::path& folder) {
  return Push(name, {.layers = {Tar(FolderEntries(folder, "configs"))},
                     .labels = {{std::string(kCatalogLabel), "/configs"}}});
}

std::string Pusher::PushIndex(std::string_view name, const TextMap& images) {
  json::Array manifests;
  for (const auto& [platform, image] : images) {
    const std::string digest = image.substr(image.find('@') + 1);
    const http::Response found =
        Send({.url = fmt::format("/v2/{}/manifests/{}", RepositoryOf(name), digest),
              .headers = {{"Accept", fmt::format("{}, {}", kOciManifest, kOciIndex)}}});
    json::Object entry = {{"mediaType", Lookup(found.headers, "content-type")},
                          {"digest", digest},
                          {"size", found.body.size()}};
    if (const std::vector<std::string_view> parts = Split(platform, '/'); parts.size() == 2) {
      entry["platform"] = {{"os", parts[0]}, {"architecture", parts[1]}};
    }
    manifests.push_back(std::move(entry));
  }
  return PushManifest(name, {{"schemaVersion", 2}, {"mediaType", kOciIndex}, {"manifests", manifests}});
}

}  // namespace chandler::test
