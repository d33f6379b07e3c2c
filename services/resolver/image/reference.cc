#include "services/resolver/image/reference.h"

#include <re2/re2.h>

#include "libs/common/base/text.h"

namespace chandler::image {
namespace {

constexpr size_t kMaxNameBytes = 255;

bool IsRegistry(const std::string& text) {
  static const RE2 pattern(
      R"((?i)([a-z0-9]+(-+[a-z0-9]+)*(\.[a-z0-9]+(-+[a-z0-9]+)*)*|\[[0-9a-f:]+\])(:[0-9]{1,5})?)");
  return (text == "localhost" || text.find_first_of(".:") != std::string::npos) &&
         RE2::FullMatch(text, pattern);
}

bool IsRepository(const std::string& text) {
  static const RE2 pattern(R"([a-z0-9]+(([./_]|__|-+)[a-z0-9]+)*)");
  return RE2::FullMatch(text, pattern);
}

bool IsTag(const std::string& text) {
  static const RE2 pattern(R"(\w[\w.-]{0,127})");
  return RE2::FullMatch(text, pattern);
}

}  // namespace

std::string Reference::Name() const { return fmt::format("{}/{}", registry, repository); }

std::string Reference::ToString() const {
  return fmt::format("{}{}{}{}{}", Name(), tag.empty() ? "" : ":", tag, digest.empty() ? "" : "@", digest);
}

Reference Reference::Pinned(std::string_view new_digest) const {
  return {.registry = registry, .repository = repository, .digest = std::string(new_digest)};
}

bool IsDigest(std::string_view text) {
  static const RE2 pattern("sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128}");
  return RE2::FullMatch(text, pattern);
}

absl::StatusOr<Reference> ParseReference(std::string_view text) {
  const auto malformed = [text](std::string_view cause) {
    return absl::InvalidArgumentError(
        fmt::format("error parsing image reference {}: {}", Quote(text), cause));
  };
  Reference reference;
  std::string_view name = text;
  if (const size_t at = name.find('@'); at != std::string_view::npos) {
    reference.digest = name.substr(at + 1);
    if (!IsDigest(reference.digest))
      return malformed("the digest must be sha256 or sha512, in lower-case hex");
    name = name.substr(0, at);
  }
  const size_t slash = name.find('/');
  reference.registry = name.substr(0, slash);
  if (slash == std::string_view::npos || !IsRegistry(reference.registry)) {
    return malformed("it must start with a registry's host name, as in quay.io/team/operator:v1");
  }
  if (const size_t colon = name.find(':', slash); colon != std::string_view::npos) {
    reference.tag = name.substr(colon + 1);
    if (!IsTag(reference.tag)) return malformed("the tag must be 1 to 128 letters, digits, '_', '.' or '-'");
    name = name.substr(0, colon);
  }
  reference.repository = name.substr(slash + 1);
  if (!IsRepository(reference.repository)) {
    return malformed("the repository must be lower-case letters and digits, joined by '/', '.', '_' or '-'");
  }
  if (reference.registry == "index.docker.io") reference.registry = "docker.io";
  if (reference.registry == "docker.io" && reference.repository.find('/') == std::string::npos) {
    reference.repository.insert(0, "library/");
  }
  if (reference.Name().size() > kMaxNameBytes) return malformed("the name is longer than 255 characters");
  if (reference.tag.empty() && reference.digest.empty()) {
    return absl::InvalidArgumentError(
        fmt::format("error creating reference: {} has neither a tag nor a digest", Quote(text)));
  }
  return reference;
}

}  // namespace chandler::image
