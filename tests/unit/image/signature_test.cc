#include <absl/strings/escaping.h>

#include "services/resolver/image/policy.h"
#include "tests/support/base/process.h"
#include "tests/unit/image/fixture.h"

namespace chandler::image {
namespace {

class SignatureTest : public PullerTest {
 protected:
  // Returns the path of the public key.
  std::string MakeKey(const std::string& name) {
    const std::string path = home_.path() / name;
    test::Run(
        {"openssl", "genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256", "-out", path});
    test::Run({"openssl", "pkey", "-in", path, "-pubout", "-out", path + ".pub"});
    return path + ".pub";
  }

  // Attaches to `image`, in place of any others, a signature by each key that vouches for `claimed`.
  void Sign(const Reference& image, const std::vector<std::string>& keys, const Reference& claimed) {
    json::Value claim;
    json::Edit(claim, "critical")["type"] = "cosign container image signature";
    json::Edit(claim, "critical.identity")["docker-reference"] = claimed.Name();
    json::Edit(claim, "critical.image")["docker-manifest-digest"] = claimed.digest;
    const std::string payload = json::Serialize(claim);
    json::Array layers;
    for (const std::string& key : keys) {
      json::Value layer =
          pusher_.PushBlob(image.repository, "application/vnd.dev.cosign.simplesigning.v1+json", payload);
      json::Edit(layer, "annotations")["dev.cosignproject.cosign/signature"] = absl::Base64Escape(
          test::Run({"openssl", "dgst", "-sha256", "-sign", home_.path() / key}, payload).out);
      layers.push_back(layer);
    }
    pusher_.PushManifest(
        fmt::format("{}:sha256-{}.sig", image.repository, image.digest.substr(7)),
        {{"schemaVersion", 2},
         {"mediaType", "application/vnd.oci.image.manifest.v1+json"},
         {"config", pusher_.PushBlob(image.repository, "application/vnd.oci.image.config.v1+json", "{}")},
         {"layers", layers}});
  }

  void Require(const std::string& requirements) {
    ASSERT_OK(WriteFile(options_.signature_policy, fmt::format(R"({{"default": [{}]}})", requirements)));
  }

  static std::string SignedBy(std::string_view key, std::string_view more = {}) {
    return fmt::format(R"({{"type": "sigstoreSigned", "keyPath": "{}"{}}})", key, more);
  }
};

TEST_F(SignatureTest, EveryRequirementNeedsAValidSignatureOfThisImage) {
  const Reference image = Ref(PushNamed("signed:v1"));
  Require(SignedBy(MakeKey("a")) + "," + SignedBy(MakeKey("b")));
  EXPECT_THAT(PullFiles(image.ToString()), FailsWith("looking for signatures: the registry answered 404"));
  Sign(image, {"a"}, image);
  EXPECT_THAT(PullFiles(image.ToString()), FailsWith("not by a key of the policy"));
  Sign(image, {"a", "b"}, Ref(PushNamed("signed:v2")));
  EXPECT_THAT(PullFiles(image.ToString()), FailsWith("for another image"));
  Sign(image, {"a", "b"}, Ref("other.test/x@" + image.digest));
  EXPECT_THAT(PullFiles(image.ToString()), FailsWith(R"(a signature names "other.test/x")"));
  EXPECT_FALSE(puller_->Cached(image, Content::kBundle));
  Sign(image, {"a", "b"}, image);
  EXPECT_OK(PullFiles(image.ToString()));
}

TEST_F(SignatureTest, AnIndexOrTheImageChosenFromItMayBeSigned) {
  Require(SignedBy(MakeKey("a"), R"(, "signedIdentity": {"type": "matchRepository"})"));
  for (const std::string repository : {"signed-index", "signed-entry"}) {
    const std::string entry = PushNamed(repository + ":entry");
    const std::string index = pusher_.PushIndex(repository + ":v1", {{"", entry}});
    const Reference chosen = Ref(repository == "signed-index" ? index : entry);
    EXPECT_THAT(PullFiles(index), FailsWith("lacks a signature"));
    Sign(chosen, {"a"}, chosen);
    EXPECT_OK(PullFiles(Hosted(repository + ":v1")));
  }
}

TEST_F(SignatureTest, APolicyThatCannotBeAppliedFailsClosed) {
  const std::string pinned = PushNamed("policed:v1");
  const TextMap cases = {
      {R"({"type": "insecureAcceptAnything"},)", "policy.json: invalid JSON"},
      {"", "need a list of requirements"},
      {R"({"type": "insecureAcceptAnything"}], "transport": [{})", R"(the field "transport")"},
      {R"({"type": "insecureAcceptAnything"}, {"type": "reject"})", "the policy rejects the image"},
      {R"({"type": "signedBy", "keyType": "GPGKeys"})", R"(type "signedBy" cannot be checked)"},
      {R"({"type": "sigstoreSigned", "fulcio": {}})", R"(the field "fulcio" is not supported)"},
      {R"({"type": "sigstoreSigned", "keyData": "eA=="})", "needs public keys"},
      {SignedBy((home_.path() / "absent").native()), "does not exist"}};
  for (const auto& [requirements, want] : cases) {
    Require(requirements);
    const absl::Status status = PullFiles(pinned).status();
    EXPECT_THAT(status, FailsWith(want));
    EXPECT_TRUE(absl::IsUnavailable(status));
  }
}

TEST(PolicyTest, TheMostSpecificScopeApplies) {
  constexpr std::string_view kPolicy = R"({"default": [{"type": "reject"}], "transports": {"docker": {
    "*.test": [{"type": "insecureAcceptAnything"}], "a.test": [{"type": "reject"}],
    "a.test/team": [{"type": "insecureAcceptAnything"}], "a.test/team/x:bad": [{"type": "reject"}]}}})";
  const std::map<std::string, bool> cases = {{"x.invalid/x:1", false},
                                             {"b.c.test:5000/x:1", true},
                                             {"a.test/teams:1", false},
                                             {"a.test/team/x:1", true},
                                             {"a.test/team/x:bad", false}};
  for (const auto& [image, accepted] : cases)
    EXPECT_EQ(SignatureRules(kPolicy, Ref(image)).ok(), accepted) << image;
}

TEST_F(SignatureTest, SignedIdentityDecidesWhatASignatureMustName) {
  struct Case {
    std::string identity, image, accepted, refused;
  };
  const std::string pinned = "a.test/x@sha256:" + std::string(64, '0');
  const std::vector<Case> cases = {
      {"null", "a.test/x:1", "a.test/x:1", "a.test/x"},
      {"null", pinned, "a.test/x:2", "a.test/y"},
      {R"({"type": "matchExact"})", pinned, pinned, "a.test/x"},
      {R"({"type": "exactReference", "dockerReference": "b.test/y:1"})", "a.test/x:1", "b.test/y:1",
       "b.test/y:2"},
      {R"({"type": "exactRepository", "dockerRepository": "b.test/y"})", "a.test/x:1", "b.test/y:2",
       "a.test/x:1"},
      {R"({"type": "remapIdentity", "prefix": "a.test", "signedPrefix": "b.test/z"})", "a.test/x:1",
       "b.test/z/x:1", "a.test/x:1"},
  };
  const std::string key = MakeKey("a");
  for (const Case& c : cases) {
    Require(SignedBy(key, R"(, "signedIdentity": )" + c.identity));
    const SignatureRule rule = LoadSignatureRules(options_.signature_policy, Ref(c.image)).value().at(0);
    EXPECT_TRUE(rule.AcceptsIdentity(c.accepted)) << c.identity;
    EXPECT_FALSE(rule.AcceptsIdentity(c.refused)) << c.identity;
  }
}

}  // namespace
}  // namespace chandler::image
