#include "services/resolver/image/sigstore.h"

#include <set>

#include <absl/strings/escaping.h>
#include <openssl/err.h>
#include <openssl/evp.h>

#include "libs/common/base/pem.h"
#include "services/resolver/image/fetch.h"

namespace chandler::image {
namespace {

bool IsSignedBy(const std::string& public_key, std::string_view payload, std::string_view signature) {
  const pem::Key key = pem::ReadPublicKey(public_key);
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  const EVP_MD* hash = EVP_PKEY_is_a(key.get(), "ED25519") == 1 ? nullptr : EVP_sha256();
  const auto bytes = [](std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
  };
  const bool verified = EVP_DigestVerifyInit(context.get(), nullptr, hash, nullptr, key.get()) == 1 &&
                        EVP_DigestVerify(context.get(), bytes(signature), signature.size(), bytes(payload),
                                         payload.size()) == 1;
  ERR_clear_error();
  return verified;
}

// The error says why not.
absl::Status CheckSignature(const SignatureRule& rule, std::string_view digest, std::string_view payload,
                            std::string_view signature) {
  if (std::ranges::none_of(rule.public_keys,
                           [&](const std::string& key) { return IsSignedBy(key, payload, signature); })) {
    return absl::UnavailableError("a signature is not by a key of the policy");
  }
  const json::Value claim = json::Parse(payload).value_or(nullptr);
  if (json::Text(claim, "critical.type") != "cosign container image signature" ||
      json::Text(claim, "critical.image.docker-manifest-digest") != digest) {
    return absl::UnavailableError("a signature is for another image");
  }
  const std::string_view identity = json::Text(claim, "critical.identity.docker-reference");
  if (rule.AcceptsIdentity(identity)) return absl::OkStatus();
  return absl::UnavailableError(fmt::format(
      "a signature names {}, which the policy's signedIdentity does not accept", Quote(identity)));
}

// Removes the rules that the signatures of `digest` meet, and notes why others were not met.
absl::Status ApplySignatures(Session& session, const std::string& digest, std::vector<SignatureRule>& rules,
                             std::set<std::string>& reasons) {
  std::string tag = digest + ".sig";
  std::ranges::replace(tag, ':', '-');
  ASSIGN_OR_RETURN(const Manifest signatures, FetchManifest(session, tag));
  for (const Descriptor& layer : signatures.parts) {
    std::string signature;
    absl::Base64Unescape(ToAbsl(Lookup(layer.annotations, "dev.cosignproject.cosign/signature")), &signature);
    if (signature.empty() || rules.empty()) continue;
    ASSIGN_OR_RETURN(const std::string payload, FetchDocument(session, layer));
    std::erase_if(rules, [&](const SignatureRule& rule) {
      const absl::Status checked = CheckSignature(rule, digest, payload, signature);
      if (!checked.ok()) reasons.emplace(Message(checked));
      return checked.ok();
    });
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status VerifySignatures(Session& session, std::vector<SignatureRule> rules,
                              std::span<const std::string> digests) {
  std::set<std::string> reasons;
  for (const std::string& digest : digests) {
    if (rules.empty()) break;
    absl::Status read = ApplySignatures(session, digest, rules, reasons);
    if (absl::IsCancelled(read)) return read;
    if (!read.ok()) reasons.insert(fmt::format("looking for signatures: {}", read));
  }
  if (rules.empty()) return absl::OkStatus();
  return absl::UnavailableError(fmt::format("the image lacks a signature that the policy requires{}{}",
                                            reasons.empty() ? "" : ": ", fmt::join(reasons, "; ")));
}

}  // namespace chandler::image
