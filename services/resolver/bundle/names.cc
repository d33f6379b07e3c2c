#include "services/resolver/bundle/names.h"

#include "libs/common/base/digest.h"
#include "libs/common/base/dns_names.h"

namespace chandler::bundle {
namespace {

// The result is one byte over a label's limit when the two lengths add up to exactly 63.
std::string JoinNames(std::string_view base, std::string_view suffix) {
  if (base.size() + suffix.size() > kMaxDnsLabelBytes)
    base = CutAtCharacter(base, kMaxDnsLabelBytes - 1 - suffix.size());
  return fmt::format("{}-{}", base, suffix);
}

// Of a big-endian number.
std::string Base36(std::string number) {
  constexpr std::string_view kDigits = "0123456789abcdefghijklmnopqrstuvwxyz";
  std::string text;
  while (number.find_first_not_of('\0') != std::string::npos) {
    unsigned remainder = 0;
    for (char& byte : number) {
      remainder = remainder * 256 + static_cast<unsigned char>(byte);
      byte = static_cast<char>(remainder / kDigits.size());
      remainder %= kDigits.size();
    }
    text.insert(text.begin(), kDigits[remainder]);
  }
  return text;
}

}  // namespace

std::string_view AccountName(const json::Value& permission) {
  const std::string_view name = json::Text(permission, "serviceAccountName");
  return name.empty() ? "default" : name;
}

json::Value PolicyRules(const json::Value& permission) {
  if (json::At(permission, "rules").is_null()) return nullptr;
  json::Array rules;
  for (const json::Value& rule : json::Items(permission, "rules")) {
    json::Object ordered = {{"verbs", json::At(rule, "verbs")}};
    for (const std::string_view key : {"apiGroups", "resources", "resourceNames", "nonResourceURLs"}) {
      if (!json::Items(rule, key).empty()) ordered[key] = json::At(rule, key);
    }
    rules.push_back(std::move(ordered));
  }
  return rules;
}

std::string RoleName(std::string_view csv_name, const json::Value& permission) {
  const std::string text =
      json::Serialize(json::Object{{"serviceAccountName", json::Text(permission, "serviceAccountName")},
                                   {"rules", PolicyRules(permission)}},
                      {.escapes = json::Escapes::kHtml, .sort_keys = false});
  return JoinNames(fmt::format("{}-{}", csv_name.substr(0, kMaxDnsLabelBytes), AccountName(permission)),
                   Base36(Hasher(Hasher::Algorithm::kSha224).Add(text).Add("\n").Finish()));
}

ServingNames::ServingNames(std::string_view deployment) {
  constexpr std::string_view kSuffix = "service";
  std::string base(
      deployment.substr(0, kMaxDnsLabelBytes - 1 - kSuffix.size()));  // A Service's name is a label.
  std::ranges::replace(base, '.', '-');
  service = JoinNames(base, kSuffix);
  certificate = JoinNames(service, "cert");
  issuer = JoinNames(certificate, "selfsigned-issuer");
}

}  // namespace chandler::bundle
