#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "libs/common/base/waiting.h"

namespace chandler::image {

// For one image, over all its layers.
struct Limits {
  int64_t download_bytes = int64_t{4} << 30;
  int64_t expanded_bytes = int64_t{8} << 30;  // After decompression, counting files that are not kept.
  int64_t kept_bytes = int64_t{2} << 30;
  int64_t entries = 250'000;
};

struct Proxies {
  std::string https;
  std::string http;
  std::string exceptions;  // As in NO_PROXY.
};

// HTTPS_PROXY, HTTP_PROXY and NO_PROXY, in either case.
Proxies ProxiesFromEnvironment();

// Where podman and docker keep this user's logins.
std::vector<std::filesystem::path> UsualAuthFiles();

inline constexpr char kUsualRegistriesConf[] = "/etc/containers/registries.conf";
inline constexpr char kUsualSignaturePolicy[] = "/etc/containers/policy.json";

// The files named here are read again for each pull. An empty path, or a missing file, means no such
// settings.
struct Options {
  std::filesystem::path cache_dir;  // Required. Made when needed; processes may share it.

  // *.crt are trusted beside the system's roots; NAME.cert with NAME.key is a client certificate.
  std::filesystem::path certificates_dir;

  std::filesystem::path registries_conf = kUsualRegistriesConf;  // Drop-ins are in PATH.d.
  std::filesystem::path signature_policy = kUsualSignaturePolicy;
  std::vector<std::filesystem::path> auth_files = UsualAuthFiles();  // The first that has a login wins.
  Proxies proxies = ProxiesFromEnvironment();
  Limits limits;

  // Between the five tries of a request that gets 429. `longest` also caps the server's Retry-After.
  Backoff throttled = {.first = absl::Seconds(2), .longest = absl::Seconds(60)};
};

}  // namespace chandler::image
