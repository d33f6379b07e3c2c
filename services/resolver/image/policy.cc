#include "services/resolver/image/policy.h"

#include <absl/strings/escaping.h>

#include "libs/common/base/pem.h"
#include "libs/common/json/json.h"
#include "services/resolver/image/registries.h"
#include "services/resolver/image/settings.h"

namespace chandler::image {
namespace {

// A misspelt field could otherwise weaken the policy unnoticed.
absl::Status AllowOnlyFields(const json::Value& object, std::initializer_list<std::string_view> fields) {
  for (const auto& member : json::Members(object)) {
    if (std::ranges::count(fields, std::string_view(member.key())) > 0) continue;
    return absl::UnavailableError(fmt::format("the field {} is not supported", Quote(member.key())));
  }
  return absl::OkStatus();
}

absl::Status CheckPolicyForm(const json::Value& policy) {
  RETURN_IF_ERROR(AllowOnlyFields(policy, {"$schema", "default", "transports"}));
  bool sound = !json::Items(policy, "default").empty();
  if (const json::Value& transports = json::At(policy, "transports"); !transports.is_null())
    sound &= transports.is_object();
  for (const auto& transport : json::Members(policy, "transports")) {
    sound &= transport.value().is_object();
    for (const auto& scope : json::Members(transport.value())) sound &= !json::Items(scope.value()).empty();
  }
  return sound ? absl::OkStatus()
               : absl::UnavailableError("\"default\" and every scope need a list of requirements");
}

const json::Array& RequirementsOf(const json::Value& policy, const Reference& reference) {
  std::vector<std::string> scopes = ScopesOf(reference);
  scopes.emplace_back();
  for (const std::string& scope : scopes) {
    if (const json::Value* found = json::Members(policy, "transports.docker").if_contains(scope))
      return json::Items(*found);
  }
  return json::Items(policy, "default");
}

absl::StatusOr<std::vector<std::string>> ReadPublicKeys(const json::Value& requirement) {
  const auto all = [&](const std::string& field) {
    std::vector<std::string> values = json::Texts(requirement, field + "s");
    if (json::Members(requirement).contains(field)) values.emplace_back(json::Text(requirement, field));
    return values;
  };
  std::vector<std::string> keys;
  for (const std::string& data : all("keyData")) absl::Base64Unescape(data, &keys.emplace_back());
  for (const std::string& path : all("keyPath")) {
    ASSIGN_OR_RETURN(const std::optional<std::string> text, ReadSettings(path));
    if (!text) return absl::UnavailableError(fmt::format("the key file {} does not exist", Quote(path)));
    keys.push_back(*text);
  }
  if (keys.empty() ||
      !std::ranges::all_of(keys, [](const std::string& key) { return pem::ReadPublicKey(key) != nullptr; })) {
    return absl::UnavailableError("sigstoreSigned needs public keys in PEM form");
  }
  return keys;
}

absl::Status ReadIdentity(const json::Value& given, Reference image, SignatureRule& rule) {
  const std::string_view type = given.is_null() ? "matchRepoDigestOrExact" : json::Text(given, "type");
  if (!image.digest.empty()) image.tag.clear();
  rule.identity = image.ToString();
  rule.exact = image.digest.empty();
  if (type == "matchExact" || type == "matchRepository") {
    rule.exact = type == "matchExact";
  } else if (type == "exactReference" || type == "exactRepository") {
    rule.exact = type == "exactReference";
    rule.identity = json::Text(given, rule.exact ? "dockerReference" : "dockerRepository");
  } else if (type == "remapIdentity") {
    const std::string_view prefix = json::Text(given, "prefix");
    if ((image.Name() + "/").starts_with(fmt::format("{}/", prefix)))
      rule.identity.replace(0, prefix.size(), json::Text(given, "signedPrefix"));
  } else if (type != "matchRepoDigestOrExact") {
    return absl::UnavailableError(fmt::format("signedIdentity of type {} is not supported", Quote(type)));
  }
  return absl::OkStatus();
}

// Also takes a repository alone, which is how cosign names an image.
std::optional<Reference> ParseIdentity(std::string_view text) {
  if (absl::StatusOr<Reference> whole = ParseReference(text); whole.ok()) return *std::move(whole);
  const absl::StatusOr<Reference> tagged = ParseReference(fmt::format("{}:any", text));
  return tagged.ok() ? std::optional(tagged->Pinned("")) : std::nullopt;
}

}  // namespace

bool SignatureRule::AcceptsIdentity(std::string_view signed_identity) const {
  const std::optional<Reference> wanted = ParseIdentity(identity);
  const std::optional<Reference> named = ParseIdentity(signed_identity);
  return wanted && named && (exact ? wanted == named : wanted->Name() == named->Name());
}

absl::StatusOr<std::vector<SignatureRule>> SignatureRules(std::string_view policy,
                                                          const Reference& reference) {
  const absl::StatusOr<json::Value> root = json::Parse(policy);
  if (!root.ok()) return absl::UnavailableError(root.status().message());
  RETURN_IF_ERROR(CheckPolicyForm(*root));
  std::vector<SignatureRule> rules;
  for (const json::Value& requirement : RequirementsOf(*root, reference)) {
    const std::string_view type = json::Text(requirement, "type");
    if (type == "insecureAcceptAnything") continue;
    if (type == "reject") return absl::UnavailableError("the policy rejects the image");
    if (type != "sigstoreSigned") {
      return absl::UnavailableError(
          fmt::format("a requirement of type {} cannot be checked, so the image is refused", Quote(type)));
    }
    RETURN_IF_ERROR(AllowOnlyFields(
        requirement, {"type", "keyPath", "keyPaths", "keyData", "keyDatas", "signedIdentity"}));
    SignatureRule& rule = rules.emplace_back();
    ASSIGN_OR_RETURN(rule.public_keys, ReadPublicKeys(requirement));
    RETURN_IF_ERROR(ReadIdentity(json::At(requirement, "signedIdentity"), reference, rule));
  }
  return rules;
}

absl::StatusOr<std::vector<SignatureRule>> LoadSignatureRules(const std::filesystem::path& policy,
                                                              const Reference& reference) {
  ASSIGN_OR_RETURN(const std::optional<std::string> text, ReadSettings(policy));
  if (!text) return std::vector<SignatureRule>();
  absl::StatusOr<std::vector<SignatureRule>> rules = SignatureRules(*text, reference);
  RETURN_IF_ERROR(Prefixed(policy.native(), rules.status()));
  return rules;
}

}  // namespace chandler::image
