#include "services/resolver/image/registries.h"
#include "tests/support/base/fake_server.h"
#include "tests/unit/image/fixture.h"

namespace chandler::image {
namespace {

TEST(RegistriesTest, TheLongestPrefixDecidesTheSources) {
  Registries registries;
  ASSERT_OK(registries.Add(R"(
    unqualified-search-registries = ["ignored.test"]
    [[registry]]
    location = "a.test"
    mirror = [{location = "all.test/a/", insecure = true}, {location = "tags.test", pull-from-mirror = "tag-only"},
              {location = "digests.test", pull-from-mirror = "digest-only"}]
    [[registry]]
    prefix = "a.test/team"
    location = "b.test/moved"
    mirror-by-digest-only = true
    mirror = [{location = "x.shut.test"}]
    [[registry]]
    prefix = "*.shut.test"
    blocked = true
    mirror = [{location = "open.test"}]
  )"));
  const std::string digest = "@sha256:" + std::string(64, '0');
  const TextMap cases = {
      {"a.test/x:1", "all.test/a/x insecure, tags.test/x, a.test/x"},
      {"a.test/teams:1" + digest, "all.test/a/teams insecure, digests.test/teams, a.test/teams"},
      {"a.test/team/x:1", "b.test/moved/x"},
      {"a.test/team/x" + digest, "x.shut.test/x blocked, b.test/moved/x"},
      {"deep.sub.shut.test:5000/x:1", "open.test/x, deep.sub.shut.test:5000/x blocked"},
      {"shut.test/x:1", "shut.test/x"},
      {"a.test:5000/x:1", "a.test:5000/x"},
  };
  for (const auto& [image, want] : cases) {
    const std::vector<Source> sources = registries.SourcesOf(Ref(image)).value();
    std::string got;
    for (const Source& s : sources) {
      got += (got.empty() ? "" : ", ") + s.reference.Name() + (s.insecure ? " insecure" : "") +
             (s.blocked ? " blocked" : "");
    }
    EXPECT_EQ(got, want) << image;
  }
}

TEST(RegistriesTest, MistakesAreErrorsRatherThanIgnored) {
  const TextMap cases = {
      {"\n[[registry", "line 2"},
      {"registry = [{location = 'a.test', blocked = 'true'}]", "blocked has the wrong type"},
      {"[registry]\nlocation = 'a.test'", "array of tables"},
      {"registry = [{insecure = true}]", "neither prefix nor location"},
      {"registry = [{location = 'https://a.test'}]", "must not have a scheme"},
      {"registry = [{prefix = '*.a.test/x'}]", "wildcard"},
      {"registry = [{location = 'a.test', mirror = [{}]}]", "a mirror has no location"},
      {"registry = [{location = 'a.test', mirror = [{location = 'm.test', pull-from-mirror = 'x'}]}]",
       "must be all"},
      {"[registries.block]\nregistries = ['a.test']", "[registries.block] is not supported"},
  };
  for (const auto& [text, want] : cases) EXPECT_THAT(Registries().Add(text), FailsWith(want));
}

TEST_F(PullerTest, AMirrorAnswersUnderTheOriginalNameWithItsOwnCredentials) {
  const Reference pushed = Ref(PushNamed("copy/team/x:v1"));
  const auto configure = [&](const std::filesystem::path& file, std::string_view path) {
    return WriteFile(file, fmt::format("[[registry]]\r\nlocation = 'origin.test'\r\nblocked = true\r\n"
                                       "mirror = [{{location = '{0}/empty'}}, {{location = '{0}/{1}'}}]\r\n",
                                       registry_.host(), path));
  };
  ASSERT_OK(configure(options_.registries_conf, "wrong"));
  const absl::Status missing = PullFiles("origin.test/team/x:v1").status();
  EXPECT_THAT(missing, FailsWith("origin.test/team/x is blocked"));
  EXPECT_THAT(missing, FailsWith("mirror " +
                                 Hosted("wrong/team/x: error getting manifest: the registry answered 404")));

  ASSERT_OK(configure(home_.path() / "registries.conf.d/10-copy.conf", "copy"));
  ASSERT_OK(WriteFile(home_.path() / "registries.conf.d/README", "not TOML"));
  const absl::StatusOr<Image> image = puller_->Pull(Ref("origin.test/team/x:v1"), Content::kBundle);
  ASSERT_OK(image);
  EXPECT_EQ(image->reference.ToString(), "origin.test/team/x@" + pushed.digest);

  LogIn(R"({"origin.test": {"username": "tester", "password": ")" + registry_.password() + "\"}}");
  EXPECT_THAT(PullFiles("origin.test/team/x:v1"), FailsWith("no credentials are configured"));
}

TEST_F(PullerTest, OnlyAnInsecureRegistryMayUsePlainHttp) {
  test::Registry plain({.tls = false});
  Restart(plain);
  const std::string pinned = plain.pusher().Push("x:v1", {.layers = {Tar({{"a", "1"}})}});
  EXPECT_TRUE(absl::IsUnavailable(PullFiles(pinned).status()));
  ASSERT_OK(WriteFile(options_.registries_conf,
                      fmt::format("registry = [{{location = '{}', insecure = true}}]", plain.host())));
  EXPECT_OK(PullFiles(pinned));
}

TEST_F(PullerTest, RequestsGoThroughTheProxyAndItsFaultsSaySo) {
  const std::string pinned = PushNamed("proxied:v1");
  // Forwards plain HTTP, and refuses tunnels.
  const test::FakeServer proxy(
      std::make_unique<httplib::Server>(), [&](const httplib::Request& request, httplib::Response& response) {
        EXPECT_TRUE(request.path.starts_with("http://far.test/v2/x/")) << request.path;
        response.body =
            ReadFile(registry_.BlobFile(request.path.ends_with("/v1") ? pinned : request.path)).value();
      });
  options_.proxies = {.https = proxy.host(), .http = proxy.host()};
  Restart();
  EXPECT_THAT(PullFiles("far.test/x:v1"), FailsWith("proxyconnect: the proxy answered 4"));
  ASSERT_OK(WriteFile(options_.registries_conf, "registry = [{location = 'far.test', insecure = true}]"));
  EXPECT_OK(PullFiles("far.test/x:v1"));

  options_.proxies.https = options_.proxies.http = fmt::format("127.0.0.1:{}", test::FreeLoopbackPort());
  Restart();
  EXPECT_THAT(PullFiles("far.test/x:v1"), FailsWith("proxyconnect"));
}

}  // namespace
}  // namespace chandler::image
