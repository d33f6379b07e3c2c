#include <thread>

#include <absl/cleanup/cleanup.h>

#include "libs/common/base/digest.h"
#include "services/resolver/image/certificates.h"
#include "services/resolver/image/settings.h"
#include "tests/unit/image/fixture.h"

namespace chandler::image {
namespace {

using testing::HasSubstr;
using testing::Not;

const TextMap kCatalogLabels = {{std::string(test::kCatalogLabel), "/configs"}};

TEST_F(PullerTest, ATagIsPinnedAndFollowedWhenItMoves) {
  for (const bool docker_format : {false, true}) {
    const std::string content = docker_format ? "docker" : "oci";
    const std::string pinned =
        pusher_.Push("team/moving:v1", {.layers = {Tar({{"a/b", content}})}, .docker_format = docker_format});
    EXPECT_EQ(puller_->Resolve(Ref(Hosted("team/moving:v1"))).value().ToString(), pinned);
    const absl::StatusOr<Image> image = puller_->Pull(Ref(Hosted("team/moving:v1")), Content::kBundle);
    ASSERT_OK(image);
    EXPECT_EQ(image->reference.ToString(), pinned);
    EXPECT_EQ(Listing(image->folder), (TextMap{{"a/b", content}}));
  }
}

TEST_F(PullerTest, OneLoginPullsAFolderBackAsCatalogAndAsBundle) {
  const std::filesystem::path folder = home_.path() / "content";
  ASSERT_OK(WriteFile(folder / "package/file.yaml", "a: 1"));
  EXPECT_EQ(PullFiles(pusher_.PushCatalog("folder:catalog", folder), Content::kCatalog).value(),
            Listing(folder));
  EXPECT_EQ(PullFiles(pusher_.PushBundle("folder:bundle", folder)).value(), Listing(folder));
}

TEST_F(PullerTest, ADigestOutranksATagBesideIt) {
  Reference reference = Ref(PushNamed("both:old"));
  PushNamed("both:new");
  reference.tag = "new";
  EXPECT_EQ(PullFiles(reference.ToString()).value(), (TextMap{{"name", "both:old"}}));
}

TEST_F(PullerTest, AFilteredCatalogServesOnlyItsTopLayersPackages) {
  const std::string pinned = pusher_.Push(
      "filtered:v1", {.layers = {Tar({{"bin/opm", "program"},
                                      {"dev/pipe", "", Type::kPipe},
                                      {"configs/a/catalog.json", "a"},
                                      {"configs/b/catalog.json", "b"},
                                      {"tmp/cache/a", "stale"}}),
                                 Tar({{".wh.configs", ""}, {"configs/b/catalog.json", "new b"}})},
                      .labels = kCatalogLabels});
  EXPECT_EQ(PullFiles(pinned, Content::kCatalog).value(), (TextMap{{"b/catalog.json", "new b"}}));
}

TEST_F(PullerTest, AMissingCatalogLabelIsTerminalOnlyForADigest) {
  const absl::Status by_digest = PullFiles(PushNamed("unlabelled:v1"), Content::kCatalog).status();
  const absl::Status by_tag = PullFiles(Hosted("unlabelled:v1"), Content::kCatalog).status();
  EXPECT_TRUE(absl::IsInvalidArgument(by_digest)) << by_digest;
  EXPECT_TRUE(absl::IsFailedPrecondition(by_tag)) << by_tag;
  EXPECT_THAT(by_tag, FailsWith("catalog image is missing the required label"));
}

TEST_F(PullerTest, AnIndexGivesThisMachinesImageUnderTheIndexsDigest) {
  const std::string mine = PushNamed("multi:mine");
  const std::string other = PushNamed("multi:other");
  const std::string inner = pusher_.PushIndex(
      "multi:inner", {{"", other}, {"darwin/amd64", other}, {"linux/amd64", mine}, {"linux/arm64", mine}});
  const std::string outer = pusher_.PushIndex("multi:outer", {{"", inner}, {"linux/mips", other}});
  const Image image = puller_->Pull(Ref(Hosted("multi:outer")), Content::kBundle).value();
  EXPECT_EQ(image.reference.ToString(), outer);
  EXPECT_EQ(Listing(image.folder), (TextMap{{"name", "multi:mine"}}));
  EXPECT_THAT(PullFiles(pusher_.PushIndex("multi:foreign", {{"linux/mips", other}})),
              FailsWith("the index has no image for linux/"));
}

TEST_F(PullerTest, AChangedLayerOrManifestIsRefusedAndLeavesNothing) {
  const std::string layer = Tar({{"file", "genuine"}}, test::Compression::kNone);
  const std::string pinned = pusher_.Push("tampered:v1", {.layers = {layer}});
  const std::filesystem::path stored = registry_.BlobFile(Sha256Hex(layer));
  std::string forged = layer;
  forged.replace(forged.find("genuine"), 7, "forged!");
  ASSERT_OK(WriteFile(stored, forged));
  EXPECT_THAT(PullFiles(pinned), FailsWith("error copying image: the content does not match its digest"));
  ASSERT_OK(WriteFile(stored, layer + "more"));
  EXPECT_THAT(PullFiles(pinned), FailsWith("does not have its stated size"));
  EXPECT_EQ(Listing(options_.cache_dir), (TextMap{{"staging/", ""}}));

  ASSERT_OK(WriteFile(registry_.BlobFile(pinned), ReadFile(registry_.BlobFile(pinned)).value() + " "));
  EXPECT_THAT(PullFiles(pinned), FailsWith("error getting manifest: the content does not match its digest"));
}

TEST_F(PullerTest, ACachedDigestSurvivesARestartAndNeedsNoRegistry) {
  test::Registry own;
  options_.certificates_dir = own.certificates_dir();
  Restart(own);
  const std::string pinned = own.pusher().Push("kept:v1", {.layers = {Tar({{"a", "1"}})}});
  const Image first = puller_->Pull(Ref(pinned), Content::kBundle).value();
  own.Stop();
  ASSERT_OK(WriteFile(options_.cache_dir / "staging/crashed/layer", "half"));
  Restart(own);
  const Image second = puller_->Pull(Ref(pinned), Content::kBundle).value();
  EXPECT_EQ(Listing(second.folder), (TextMap{{"a", "1"}}));
  EXPECT_EQ(second.folder, first.folder);
  EXPECT_TRUE(std::filesystem::is_empty(options_.cache_dir / "staging"));

  const absl::Status down = PullFiles(own.host() + "/kept:v1").status();
  EXPECT_TRUE(absl::IsUnavailable(down));
  EXPECT_THAT(down, FailsWith(own.host() + "/kept:v1"));
  EXPECT_EQ(PullFiles(own.host() + "/kept:v1").status(), down);
}

TEST_F(PullerTest, ADamagedOrDeletedCacheIsFilledAgain) {
  const std::string pinned = pusher_.Push("damaged:v1", {.layers = {Tar({{"a", "1"}, {"b/c", "2"}})}});
  const std::filesystem::path folder = puller_->Pull(Ref(pinned), Content::kBundle).value().folder;
  for (const std::filesystem::path& lost :
       {folder / "b/c", folder, folder.parent_path() / "inventory", options_.cache_dir}) {
    SCOPED_TRACE(lost);
    std::filesystem::remove_all(lost);
    EXPECT_FALSE(puller_->Cached(Ref(pinned), Content::kBundle));
    EXPECT_EQ(PullFiles(pinned).value(), (TextMap{{"a", "1"}, {"b/c", "2"}}));
  }
}

TEST_F(PullerTest, DeletingTheCacheDuringAPullPublishesNothingAndIsRetryable) {
  const std::string second_layer = Tar({{"b", "2"}});
  const Reference pinned = Ref(pusher_.Push("raced:v1", {.layers = {Tar({{"a", "1"}}), second_layer}}));
  const auto remove_at_the_end = [&](int64_t received, int64_t total) {
    if (received == total) std::filesystem::remove_all(options_.cache_dir);
  };
  const absl::Status failed = puller_->Pull(pinned, Content::kBundle, {}, remove_at_the_end).status();
  EXPECT_TRUE(absl::IsUnavailable(failed)) << failed;
  EXPECT_EQ(puller_->Pull(pinned, Content::kBundle, {}, remove_at_the_end).status(), failed);
  EXPECT_EQ(PullFiles(pinned.ToString()).value(), (TextMap{{"a", "1"}, {"b", "2"}}));
}

TEST_F(PullerTest, EntriesAreDroppedByDigestAndKind) {
  std::vector<Reference> images;
  for (const std::string_view name : {"a", "b", "c"}) {
    images.push_back(Ref(pusher_.Push(
        "dropped:v1", {.layers = {Tar({{"configs/x", std::string(name)}})}, .labels = kCatalogLabels})));
    ASSERT_OK(puller_->Pull(images.back(), Content::kBundle));
    ASSERT_OK(puller_->Pull(images.back(), Content::kCatalog));
  }
  puller_->KeepOnly({images[1].digest, images[2].digest}, Content::kBundle);
  puller_->KeepOnly({images[2].digest}, Content::kCatalog);
  for (size_t i = 0; i < images.size(); ++i) {
    EXPECT_EQ(puller_->Cached(images[i], Content::kBundle).has_value(), i != 0);
    EXPECT_EQ(puller_->Cached(images[i], Content::kCatalog).has_value(), i == 2);
  }
}

TEST_F(PullerTest, SimultaneousPullsOfOneDigestAllSeeItWhole) {
  const std::string pinned = PushNamed("crowd:v1");
  std::vector<std::jthread> threads(6);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      puller_->KeepOnly({Ref(pinned).digest}, Content::kBundle);
      EXPECT_EQ(PullFiles(pinned).value_or(TextMap()), (TextMap{{"name", "crowd:v1"}}));
    });
  }
}

TEST_F(PullerTest, CancellingEndsAPullWithNothingCached) {
  const Reference pinned = Ref(PushNamed("cancelled:v1"));
  std::stop_source stop;
  const auto result = puller_->Pull(pinned, Content::kBundle, stop.get_token(),
                                    [&](int64_t, int64_t) { stop.request_stop(); });
  EXPECT_TRUE(absl::IsCancelled(result.status())) << result.status();
  EXPECT_FALSE(puller_->Cached(pinned, Content::kBundle));
}

TEST_F(PullerTest, AnOversizedImageIsRefusedBeforeItsDownload) {
  options_.limits.download_bytes = 10;
  Restart();
  const auto result = puller_->Pull(Ref(PushNamed("large:v1")), Content::kBundle, {},
                                    [](int64_t, int64_t) { ADD_FAILURE(); });
  EXPECT_THAT(result, FailsWith("the layers come to more than 10 bytes"));
}

TEST_F(PullerTest, ARefusalNamesTheImageAndNewCredentialsApplyAtOnce) {
  PushNamed("private:v1");
  LogIn(fmt::format(R"({{"{}": {{"username": "tester", "password": "wrong-secret"}}}})", registry_.host()));
  const absl::Status refused = PullFiles(Hosted("private:v1")).status();
  EXPECT_TRUE(absl::IsUnavailable(refused));
  EXPECT_THAT(refused, FailsWith("the registry answered 401 UNAUTHORIZED; check the credentials"));
  EXPECT_THAT(refused, FailsWith(Hosted("private:v1")));
  EXPECT_THAT(refused.ToString(), Not(HasSubstr("wrong-secret")));

  const std::vector<CredentialDocument> documents = {{"Secret good", registry_.DockerConfig()},
                                                     {"Secret bad", "{hunter2"}};
  EXPECT_THAT(puller_->SetCredentials(documents),
              testing::ElementsAre(absl::InvalidArgumentError("Secret bad: it is not a JSON object")));
  EXPECT_OK(PullFiles(Hosted("private:v1")));
  EXPECT_THAT(PullFiles(Hosted("private:absent")), FailsWith("404 MANIFEST_UNKNOWN"));
}

TEST_F(PullerTest, AuthFilesApplyOnlyWithoutDocuments) {
  PushNamed("files:v1");
  puller_->SetCredentials({});
  EXPECT_THAT(PullFiles(Hosted("files:v1")), FailsWith("no credentials are configured"));
  ASSERT_OK(WriteFile(options_.auth_files[0], R"({"auths": {}, "credsStore": "desktop"})"));
  ASSERT_OK(WriteFile(options_.auth_files[1], "\xEF\xBB\xBF" + registry_.DockerConfig()));
  EXPECT_OK(PullFiles(Hosted("files:v1")));
  LogIn("{}");
  EXPECT_THAT(PullFiles(Hosted("files:v1")), FailsWith("no credentials are configured"));
}

TEST_F(PullerTest, CertificatesFollowTheirFolderAndSurviveABadRotation) {
  PushNamed("tls:v1");
  options_.certificates_dir = home_.path() / "certificates";
  EXPECT_THAT(Puller::Create(options_), FailsWith("no certificates found in"));
  const std::filesystem::path ca = options_.certificates_dir / "ca.crt";
  test::MakeCertificate(ca, home_.path() / "unrelated.key");
  Restart();
  EXPECT_THAT(PullFiles(Hosted("tls:v1")), FailsWith("certificate"));
  ASSERT_OK(WriteFile(ca, ReadFile(registry_.certificates_dir() / "ca.crt").value()));
  EXPECT_OK(PullFiles(Hosted("tls:v1")));
  ASSERT_OK(WriteFile(ca, "-----BEGIN CERTIFICATE-----\nhalf"));
  EXPECT_OK(PullFiles(Hosted("tls:v1")));
  // The connection that is still open was verified by a CA that is now gone.
  test::MakeCertificate(ca, home_.path() / "unrelated.key");
  EXPECT_THAT(PullFiles(Hosted("tls:v1")), FailsWith("certificate"));
}

TEST_F(PullerTest, TheSystemsRootsAreFollowedAtIntervals) {
  const std::filesystem::path roots = home_.path() / "roots.pem";
  const absl::Cleanup restore = [before = Variable("SSL_CERT_FILE")] {
    before.empty() ? unsetenv("SSL_CERT_FILE") : setenv("SSL_CERT_FILE", before.c_str(), 1);
  };
  setenv("SSL_CERT_FILE", roots.c_str(), 1);
  Certificates certificates({});
  http::Client client;
  const auto reach = [&](absl::Time now) {
    auto transport = std::make_shared<http::Transport>(certificates.Current(now).value()->front());
    transport->proxy = "";
    return client.Send({.url = "https://" + Hosted("v2/"), .transport = transport});
  };
  const absl::Time start = absl::UnixEpoch();
  EXPECT_THAT(reach(start), FailsWith("certificate"));
  std::filesystem::copy(registry_.certificates_dir() / "ca.crt", roots);
  EXPECT_THAT(reach(start + Certificates::kSystemRootsInterval / 2), FailsWith("certificate"));
  EXPECT_OK(reach(start + Certificates::kSystemRootsInterval));
  const auto parsed = certificates.Current(start + Certificates::kSystemRootsInterval).value();
  EXPECT_EQ(certificates.Current(start + absl::Hours(1)).value(), parsed);
}

TEST_F(PullerTest, TheClientCertificateThatARegistryAcceptsIsFound) {
  test::Registry strict({.client_certificate = true});
  const std::string pinned = strict.pusher().Push("mutual:v1", {.layers = {Tar({{"a", "1"}})}});
  options_.certificates_dir = home_.path() / "certificates";
  test::MakeCertificate(options_.certificates_dir / "another.cert",
                        options_.certificates_dir / "another.key");
  std::filesystem::copy(strict.certificates_dir() / "ca.crt", options_.certificates_dir);
  Restart(strict);
  EXPECT_TRUE(absl::IsUnavailable(PullFiles(pinned).status()));
  std::filesystem::copy(
      strict.certificates_dir(), options_.certificates_dir,
      std::filesystem::copy_options::skip_existing | std::filesystem::copy_options::recursive);
  EXPECT_OK(PullFiles(pinned));
}

}  // namespace
}  // namespace chandler::image
