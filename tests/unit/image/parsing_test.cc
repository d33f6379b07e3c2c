#include <rapidcheck.h>

#include "services/resolver/image/challenge.h"
#include "services/resolver/image/credentials.h"
#include "services/resolver/image/manifest.h"
#include "services/resolver/image/proxy.h"
#include "tests/unit/image/fixture.h"

namespace chandler::image {
namespace {

const std::string kDigest = "sha256:" + std::string(64, 'a');

TEST(ReferenceTest, SplitsIntoItsParts) {
  const std::vector<std::pair<std::string, Reference>> cases = {
      {"a.test/x/y__z-0:v1.0", {"a.test", "x/y__z-0", "v1.0", ""}},
      {"localhost/x@" + kDigest, {"localhost", "x", "", kDigest}},
      {"[::1]:5000/x:_t@" + kDigest, {"[::1]:5000", "x", "_t", kDigest}},
      {"index.docker.io/x:1", {"docker.io", "library/x", "1", ""}},
  };
  for (const auto& [text, want] : cases) EXPECT_EQ(ParseReference(text).value_or(Reference()), want) << text;
}

TEST(ReferenceTest, MalformedAndShortNamesAreTerminal) {
  for (const std::string& text : std::vector<std::string>{
           "", "x:1", "team/x:1", "a.test/X:1", "a.test/x:", "a.test/x/../y:1", "a.test/x?y:1",
           "u@a.test/x:1", "a.test/x:1\n", "a.test/x@sha256:abc", "a.test/x:" + std::string(129, 't'),
           "a.test/" + std::string(250, 'x') + ":1"}) {
    EXPECT_THAT(ParseReference(text), FailsWith("error parsing image reference " + Quote(text)));
    EXPECT_TRUE(absl::IsInvalidArgument(ParseReference(text).status()));
  }
  EXPECT_THAT(ParseReference("a.test:5000/x"), FailsWith("error creating reference: "));
}

TEST(ReferenceTest, WhatParsesPrintsAsItWasWritten) {
  const auto piece = rc::gen::element<std::string>("a", "0", "b", "/a", ".", "-", ":", ":t", "@" + kDigest);
  EXPECT_TRUE(rc::check([&] {
    const std::string text =
        fmt::format("a.test/a{}",
                    fmt::join(*rc::gen::resize(5, rc::gen::container<std::vector<std::string>>(piece)), ""));
    const absl::StatusOr<Reference> reference = ParseReference(text);
    return reference.ok() ? reference->ToString() == text : absl::IsInvalidArgument(reference.status());
  }));
}

TEST(ChallengeTest, ReadsSeveralChallenges) {
  EXPECT_EQ(
      ParseChallenges(
          R"(Negotiate, Basic realm="a \"b\"", BEARER Realm="https://t/x",scope="r:x:pull,push" , service=s)"),
      (std::vector<Challenge>{
          {"negotiate"},
          {"basic", {{"realm", "a \"b\""}}},
          {"bearer", {{"realm", "https://t/x"}, {"scope", "r:x:pull,push"}, {"service", "s"}}}}));
}

TEST(ChallengeTest, AnyQuotedValueComesBack) {
  EXPECT_TRUE(rc::check([](std::string value) {
    std::erase(value, '\n');
    std::string header = "Bearer realm=\"";
    for (const char c : value) header += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
    RC_ASSERT(ParseChallenges(header + '"').at(0).parameters.at("realm") == value);
  }));
}

TEST(KeyringTest, TheMostSpecificKeyAndTheLaterDocumentWin) {
  Keyring keyring;
  ASSERT_OK(keyring.Add(R"({"auths": {"a.test": {"username": "old"}, "a.test/team": {"auth": "dTpwOnE="},
    "https://a.test/v1/": {"username": "url"}, "https://index.docker.io/v1/": {"username": "hub"}}})"));
  ASSERT_OK(keyring.Add(R"({"a.test": {"username": "new", "password": "p"}, "a.test/team/empty": {}})"));
  EXPECT_THAT(keyring.Add(R"({"a.test": {"username": "lost"}, "b.test": {"auth": "!"}})"),
              FailsWith("b.test"));
  const TextMap cases = {{"a.test/x:1", "new:p"},
                         {"a.test/team/empty:1", "u:p:q"},
                         {"a.test/teams:1", "new:p"},
                         {"docker.io/x:1", "hub:"},
                         {"a.test:1/x:1", ""}};
  for (const auto& [image, want] : cases)
    EXPECT_EQ(keyring.Find(Ref(image)).user_and_password, want) << image;
}

TEST(ProxyTest, ExceptionsFollowTheConventionsOfKubernetes) {
  const Proxies proxies = {
      .https = "s",
      .http = "p",
      .exceptions = "A.test, .sub.test,*.star.test,port.test:5000,10.0.0.0/9,fd00::/8,,192.0.2.1"};
  const TextMap cases = {
      {"https://x.test", "s"},    {"http://x.test", "p"},      {"https://a.test", ""},
      {"https://x.a.test", ""},   {"https://xa.test", "s"},    {"https://sub.test", "s"},
      {"https://x.sub.test", ""}, {"https://x.star.test", ""}, {"https://port.test:5000", ""},
      {"https://port.test", "s"}, {"https://10.127.0.1", ""},  {"https://10.128.0.1", "s"},
      {"https://[fd00::1]", ""},  {"https://192.0.2.1", ""},   {"https://127.0.0.1:5000", ""}};
  for (const auto& [url, want] : cases) EXPECT_EQ(ProxyFor(proxies, *http::ParseUrl(url)), want) << url;
}

TEST(ManifestTest, AmbiguousAndUnsafeManifestsAreRefused) {
  constexpr std::string_view kImage = "application/vnd.oci.image.manifest.v1+json; charset=utf-8";
  const std::string config = fmt::format(R"("schemaVersion": 2, "config": {{"digest": "{}"}})", kDigest);
  EXPECT_OK(ParseManifest("{" + config + "}", kImage));
  const TextMap cases = {{R"({"schemaVersion": 1})", "not an OCI or Docker schema 2 manifest"},
                         {"{" + config + R"(, "manifests": []})", "does not match its media type"},
                         {"{" + config + R"(, "mediaType": "application/vnd.oci.image.index.v1+json"})",
                          "does not match its media type"},
                         {"{" + config + R"(, "layers": [{"digest": "sha256:../../x"}]})", "invalid digest"}};
  for (const auto& [bytes, want] : cases) EXPECT_THAT(ParseManifest(bytes, kImage), FailsWith(want));
}

}  // namespace
}  // namespace chandler::image
