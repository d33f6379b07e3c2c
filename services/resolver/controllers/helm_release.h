#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "libs/common/json/json.h"

// The format in which OLM v1 stores Helm releases: gzipped JSON, cut into an index Secret and further chunks.
namespace chandler::controllers {

// A release holds each object twice, once in base64, so this admits bundles of 50 MiB.
inline constexpr size_t kMaxReleaseBytes = size_t{128} << 20;

// OLM v1 writes at most 11.
inline constexpr size_t kMaxReleaseChunks = 32;

struct HelmRelease {
  TextMap labels;          // They name the bundle.
  std::string properties;  // The CSV's annotation olm.properties, or "".
  std::vector<json::Value> objects;
};

// The names of the Secrets that follow the whole Secret `index`, in order.
absl::StatusOr<std::vector<std::string>> FurtherChunks(const json::Value& index);

// The bytes that an index or chunk Secret holds.
absl::StatusOr<std::string> ChunkOf(const json::Value& secret);

// `payload` is all the chunks, joined. Errors never quote it, since a manifest may hold Secrets.
absl::StatusOr<HelmRelease> DecodeHelmRelease(std::string_view payload, size_t max_bytes = kMaxReleaseBytes);

}  // namespace chandler::controllers
