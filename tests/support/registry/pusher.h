#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "libs/common/http/client.h"
#include "libs/common/json/json.h"
#include "tests/support/registry/layers.h"

namespace chandler::test {

inline constexpr std::string_view kCatalogLabel = "operators.operatorframework.io.index.configs.v1";

struct TestImage {
  std::vector<std::string> layers;  // From Tar.
  TextMap labels;
  bool docker_format = false;  // Schema 2 in place of OCI.
};

// Pushes to a running registry. A `name` is "REPOSITORY:TAG". Throws on failure.
class Pusher {
 public:
  // `host` is "HOST:PORT". With no trusted certificates in `transport`, it is reached by plain HTTP.
  Pusher(std::string host, http::Transport transport, const std::string& user_and_password = {});

  // Each returns "HOST/REPOSITORY@DIGEST".
  std::string Push(std::string_view name, const TestImage& image);
  std::string PushBundle(std::string_view name, const std::filesystem::path& folder);
  std::string PushCatalog(std::string_view name, const std::filesystem::path& folder);
  // `images` maps "OS/ARCHITECTURE", or "" for none, to an OCI image or index in the same repository.
  std::string PushIndex(std::string_view name, const TextMap& images);
  std::string PushManifest(std::string_view name, const json::Value& manifest);

  // Returns the blob's descriptor.
  json::Object PushBlob(std::string_view repository, std::string_view media_type, const std::string& bytes);

  // Whether the registry accepts a request.
  bool IsReady();

 private:
  absl::StatusOr<http::Response> Try(http::Request request);
  http::Response Send(http::Request request);

  const std::string host_;
  const std::string origin_;
  const std::shared_ptr<const http::Transport> transport_;
  const std::string authorization_;
  http::Client client_;
};

}  // namespace chandler::test
