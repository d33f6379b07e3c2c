#include "services/resolver/image/manifest.h"

#include "services/resolver/image/reference.h"

namespace chandler::image {
namespace {

#if defined(__x86_64__)
constexpr std::string_view kPlatform = "linux/amd64";
#elif defined(__aarch64__)
constexpr std::string_view kPlatform = "linux/arm64";
#elif defined(__powerpc64__)
constexpr std::string_view kPlatform = "linux/ppc64le";
#elif defined(__s390x__)
constexpr std::string_view kPlatform = "linux/s390x";
#else
#error "Name this architecture as image indexes do."
#endif

constexpr size_t kMaxParts = 1024;

absl::StatusOr<Descriptor> ReadDescriptor(const json::Value& value) {
  Descriptor descriptor = {.digest = std::string(json::Text(value, "digest")),
                           .size = json::Integer(value, "size"),
                           .annotations = json::TextMembers(value, "annotations")};
  if (!IsDigest(descriptor.digest) || descriptor.size < 0) {
    return absl::UnavailableError("the manifest has an invalid digest or size");
  }
  if (json::At(value, "platform").is_object()) {
    descriptor.platform =
        fmt::format("{}/{}", json::Text(value, "platform.os"), json::Text(value, "platform.architecture"));
  }
  return descriptor;
}

bool IsManifestType(std::string_view type) {
  return std::ranges::any_of(Split(kManifestTypes, ','),
                             [&](std::string_view known) { return Trim(known) == type; });
}

}  // namespace

absl::StatusOr<Manifest> ParseManifest(std::string_view bytes, std::string_view content_type) {
  const absl::StatusOr<json::Value> root = json::Parse(bytes);
  if (!root.ok() || json::Integer(*root, "schemaVersion") != 2) {
    return absl::UnavailableError("the answer is not an OCI or Docker schema 2 manifest");
  }
  const std::string_view served = Trim(content_type.substr(0, content_type.find(';')));
  const std::string_view stated = json::Text(*root, "mediaType");
  if (!stated.empty() && !IsManifestType(stated)) {
    return absl::UnavailableError(
        fmt::format("manifests of type {} are not supported", Quote(CutAtCharacter(stated, 100))));
  }
  // One digest must mean one image, so a document that could be read both ways is refused.
  Manifest manifest = {.is_index = json::At(*root, "manifests").is_array()};
  const std::string_view type = IsManifestType(served) ? served : stated;
  const bool typed_as_index = type.ends_with("index.v1+json") || type.ends_with("list.v2+json");
  if ((!stated.empty() && stated != type) || (!type.empty() && typed_as_index != manifest.is_index) ||
      (manifest.is_index && !json::Items(*root, "layers").empty())) {
    return absl::UnavailableError("the manifest's content does not match its media type");
  }
  if (!manifest.is_index) {
    ASSIGN_OR_RETURN(manifest.config, ReadDescriptor(json::At(*root, "config")));
  }
  const json::Array& parts = json::Items(*root, manifest.is_index ? "manifests" : "layers");
  if (parts.size() > kMaxParts) {
    return absl::UnavailableError(fmt::format("the manifest lists more than {} parts", kMaxParts));
  }
  for (const json::Value& part : parts) {
    ASSIGN_OR_RETURN(manifest.parts.emplace_back(), ReadDescriptor(part));
  }
  return manifest;
}

absl::StatusOr<Descriptor> ChoosePlatform(const Manifest& index) {
  for (const std::string_view platform : {kPlatform, std::string_view()}) {
    const auto found = std::ranges::find(index.parts, platform, &Descriptor::platform);
    if (found != index.parts.end()) return *found;
  }
  return absl::FailedPreconditionError(fmt::format("the index has no image for {}", kPlatform));
}

DigestCheck::DigestCheck(std::string_view digest)
    : digest_(digest),
      hasher_(digest.starts_with("sha512:") ? Hasher::Algorithm::kSha512 : Hasher::Algorithm::kSha256) {}

DigestCheck& DigestCheck::Add(std::string_view bytes) {
  hasher_.Add(bytes);
  return *this;
}

absl::Status DigestCheck::Finish() {
  if (digest_.ends_with(hasher_.FinishHex())) return absl::OkStatus();
  return absl::UnavailableError(fmt::format("the content does not match its digest {}", digest_));
}

}  // namespace chandler::image
