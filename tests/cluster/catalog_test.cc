#include <list>

#include <absl/cleanup/cleanup.h>
#include <httplib.h>

#include "libs/common/base/clock.h"
#include "libs/common/base/gzip.h"
#include "tests/cluster/catalog_fixture.h"
#include "tests/support/base/paths.h"
#include "tests/support/base/process.h"
#include "tests/support/registry/registry.h"

namespace chandler::test {
namespace {

constexpr char kAllBlobs[] = "/api/v1/all";
constexpr char kCatalogSucceeded[] =
    "True Succeeded: Successfully unpacked and stored content from resolved source";

// A blob in stored form, of a schema that decisions ignore.
std::string NoteBlob(std::string_view package, std::string_view note_name, size_t padding = 0) {
  return fmt::format(R"({{"name":"{}","package":"{}","schema":"note","text":"{}"}})"
                     "\n",
                     note_name, package, std::string(padding, 'x'));
}

class ClusterCatalogTest : public ExtensionTest {
 protected:
  std::string Push(const TestImage& image) { return ClusterPusher().Push(name + ":latest", image); }
  std::string PushBlobs(const std::string& blobs) {
    return Push(CatalogImage({{{"configs/a.json", blobs}}}));
  }
  std::string Tag() const { return fmt::format("{}/{}:latest", ClusterEnv("CHANDLER_REGISTRY"), name); }
  kube::Ref Catalog() const { return CatalogRef(name); }

  testing::AssertionResult ServeBlobs(const std::string& blobs) {
    return AwaitCondition(ServeImage(name, PushBlobs(blobs)), "Progressing", kCatalogSucceeded);
  }
};

TEST_F(ClusterCatalogTest, ASuccessNamesTheDigestAndWhereItIsServed) {
  const std::string pinned = PushBlobs(NoteBlob("p", "a"));
  ASSERT_TRUE(AwaitCondition(ServeImage(name, Tag()), "Progressing", kCatalogSucceeded));
  const json::Value catalog = GetObject(Catalog());
  EXPECT_EQ(ConditionOf(catalog, "Serving"), "True Available: Serving desired content from resolved source");
  EXPECT_EQ(json::Text(catalog, "status.resolvedSource.image.ref"), pinned);
  EXPECT_EQ(json::Text(catalog, "status.urls.base"),
            fmt::format("https://{}/catalogs/{}", ClusterEnv("CHANDLER_CATALOGS"), name));
  EXPECT_EQ(json::TextMembers(catalog, "metadata.labels")["olm.operatorframework.io/metadata.name"], name);
}

TEST_F(ClusterCatalogTest, EveryKindOfFailureIsReportedWhileTheOldContentServes) {
  ASSERT_TRUE(ServeBlobs(NoteBlob("p", "good")));
  const std::string broken = PushBlobs("{}\n{}\n{oops");
  const std::string unlabelled = Push({.layers = {Tar({{"configs/a.json", "{}"}})}});
  const std::vector<std::array<std::string, 3>> cases = {
      {Tag() + "-absent", "True Retrying: source catalog content: ", "error getting manifest"},
      {broken, "True Retrying: error storing fbc: ", "a.json:3"},
      {unlabelled, "False Blocked: source catalog content: terminal error: ", "missing the required label"},
      {Tag(), "True Retrying: source catalog content: ", "missing the required label"},
      {ClusterEnv("CHANDLER_REGISTRY") + "/a/UPPER:1",
       "False Blocked: source catalog content: terminal error: ", "error parsing"},
  };
  for (const auto& [image, start, part] : cases) {
    EXPECT_TRUE(AwaitCondition(ServeImage(name, image), "Progressing", start, part));
    EXPECT_THAT(ConditionOf(GetObject(Catalog()), "Serving"), testing::StartsWith("True Available"));
    EXPECT_EQ(AskCatalog(name, kAllBlobs).body, NoteBlob("p", "good"));
  }
}

TEST_F(ClusterCatalogTest, OneThatIsUnavailableOrBeingDeletedIsWithdrawn) {
  ASSERT_TRUE(ServeBlobs(NoteBlob("p", "a")));
  ASSERT_OK(Patch(Catalog(), "{spec: {availabilityMode: Unavailable}}"));
  const std::string message = "Catalog availability mode is set to Unavailable";
  ASSERT_TRUE(AwaitCondition(Catalog(), "Serving", "False UserSpecifiedUnavailable: " + message));
  EXPECT_EQ(ConditionOf(GetObject(Catalog()), "Progressing"), "True Succeeded: " + message);
  EXPECT_EQ(json::Members(GetObject(Catalog()), "status").size(), 1);
  EXPECT_TRUE(Await(Catalog(),
                    [](const json::Value& now) { return json::Items(now, "metadata.finalizers").empty(); }));
  EXPECT_EQ(AskCatalog(name, kAllBlobs).code, 404);

  ASSERT_OK(
      Patch(Catalog(), "{metadata: {finalizers: [example.com/hold]}, spec: {availabilityMode: Available}}"));
  ASSERT_TRUE(AwaitCondition(Catalog(), "Serving", "True"));
  ASSERT_OK(DeleteObject(Catalog()));
  EXPECT_TRUE(Await(
      Catalog(), [](const json::Value& now) { return json::Items(now, "metadata.finalizers").size() == 1; }));
  EXPECT_EQ(ConditionOf(GetObject(Catalog()), "Serving"), "False Unavailable: ");
  EXPECT_EQ(ConditionOf(GetObject(Catalog()), "Progressing"), kCatalogSucceeded);
  EXPECT_EQ(AskCatalog(name, kAllBlobs).code, 404);
  EXPECT_OK(Patch(Catalog(), "{metadata: {finalizers: []}}"));
}

TEST_F(ClusterCatalogTest, ASlowCatalogSaysItIsLoadingAndHoldsUpOnlyWhatItCouldChange) {
  const StalledPort stalled;
  const kube::Ref slow = ServeImage(name + "-slow", stalled.host() + "/catalog:latest");
  Serve({Sample("1.0.0")});
  EXPECT_TRUE(AwaitCondition(Request(), "Progressing", "True Retrying", slow.name));
  EXPECT_TRUE(AwaitCondition(slow, "Progressing", "True Retrying: the catalog is loading"));
  EXPECT_THAT(ConditionOf(GetObject(slow), "Serving"), testing::StartsWith("False Unavailable"));
  EXPECT_EQ(GetHttp("resolver", "/healthz").value().code, 200);
  EXPECT_EQ(AskCatalog(slow.name, kAllBlobs).code, 404);
  EXPECT_TRUE(AwaitInstalled(
      Request("{selector: {matchLabels: {olm.operatorframework.io/metadata.name: " + name + "}}}"), "1.0.0"));
}

TEST_F(ClusterCatalogTest, ARangeThatMissesOnlyAPreReleaseSaysSo) {
  Serve({Sample("1.15.0-r3")});
  ASSERT_TRUE(AwaitCondition(Request("{version: '>=1.15.0 <1.16.0'}"), "Progressing", "True Retrying"));
  EXPECT_THAT(ConditionOf(GetObject(Extension()), "Progressing"),
              testing::AllOf(testing::HasSubstr("1.15.0-r3"), testing::HasSubstr("pre-release"),
                             testing::HasSubstr("\"~1.15.0-r3\" admits it")));
}

TEST_F(ClusterCatalogTest, AFilteredImageServesOnlyWhatItsTopLayerLeaves) {
  const std::string image = Push(CatalogImage(
      {{{"configs/old/a.json", NoteBlob("old", "a")}, {"tmp/cache/a.json", NoteBlob("old", "cached")}},
       {{".wh.configs"}, {"configs/kept/a.json", NoteBlob("kept", "a")}}}));
  ASSERT_TRUE(AwaitCondition(ServeImage(name, image), "Serving", "True"));
  EXPECT_EQ(AskCatalog(name, kAllBlobs).body, NoteBlob("kept", "a"));
}

TEST_F(ClusterCatalogTest, NamesAndLinksInAnImageReachNothingOutsideTheCache) {
  const TempDir outside = TempDir::Create().value();
  const std::string climbing = "../../../../../../../../../.." + outside.path().native() + "/written";
  const std::string blob = NoteBlob(climbing, climbing);
  const std::string image = Push(CatalogImage({{{"configs/a.json", blob}, {"configs/" + climbing, "{}"}}}));
  ASSERT_TRUE(AwaitCondition(ServeImage(name, image), "Serving", "True"));
  EXPECT_TRUE(std::filesystem::is_empty(outside.path()));

  ASSERT_OK(WriteFile(outside.path() / "a.json", NoteBlob("p", "private")));
  const TarEntry link = {"configs/a.json", outside.path() / "a.json", TarEntry::Type::kSymlink};
  EXPECT_TRUE(AwaitCondition(ServeImage(name, Push(CatalogImage({{link}}))), "Progressing", "True Retrying",
                             "nor a link to one inside the catalog"));
  EXPECT_EQ(AskCatalog(name, kAllBlobs).body, blob);
}

TEST_F(ClusterCatalogTest, TheHttpApiAnswersQueriesConditionsAndRanges) {
  const std::string a = NoteBlob("p", "a", 2000);
  const std::string b = NoteBlob("q", "b");
  const std::string c = NoteBlob("p", "c", 300'000);
  const std::string package = "{\"name\":\"p\",\"schema\":\"olm.package\"}\n";
  const std::string all = a + b + c + package;
  ASSERT_TRUE(ServeBlobs(all));
  const json::Value status = json::At(GetObject(Catalog()), "status");
  TextMap sent = AskCatalog(name, kAllBlobs).headers;
  const std::string etag = sent["etag"];
  const std::string date = sent["last-modified"];
  const std::string past = "Sat, 01 Jan 2000 00:00:00 GMT";
  EXPECT_EQ(sent["content-type"], "application/jsonl");
  EXPECT_EQ(etag, Quote(Split(json::Text(status, "resolvedSource.image.ref"), '@').back()));
  EXPECT_EQ(date,
            absl::FormatTime("%a, %d %b %Y %T GMT",
                             ParseTimestamp(json::Text(status, "lastUnpacked")).value_or(absl::UnixEpoch()),
                             absl::UTCTimeZone()));

  struct Case {
    std::string path;
    TextMap headers;
    int code;
    std::string body;
    bool gzipped = false;
  };
  const TextMap gzip = {{"Accept-Encoding", "br, gzip"}};
  const std::vector<Case> cases = {
      {"all", {}, 200, all},
      {"all", gzip, 200, all, true},
      {"all", {{"Accept-Encoding", "gzip;q=0, *"}}, 200, all},
      {"metas?name=", {}, 200, all},
      {"metas?package=p&package=q", {}, 200, a + c},
      {"metas?package=p", gzip, 200, a + c, true},
      {"metas?name=a", gzip, 200, a, true},
      {"metas?package=q", gzip, 200, b},
      {"metas?schema=olm.package&name=p", {{"Range", "bytes=0-0"}}, 200, package},
      {"metas?package=P", {}, 200, ""},
      {"metas?colour=red", {}, 400, "400 Bad Request\n"},
      {"graphql", {{"Range", "bytes=90-"}}, 404, "404 Not Found\n"},
      {"all", {{"If-None-Match", "\"other\", W/" + etag}}, 304, ""},
      {"metas", {{"If-Modified-Since", date}}, 304, ""},
      {"all", {{"If-Modified-Since", past}}, 200, all},
      {"all", {{"If-Modified-Since", date}, {"If-None-Match", "\"other\""}}, 200, all},
      {"all", {{"If-Unmodified-Since", past}}, 412, ""},
      {"all", {{"If-Unmodified-Since", past}, {"If-Match", "*"}}, 200, all},
      {"all", {{"If-Match", "\"other\""}}, 412, ""},
      {"all", {{"Range", "bytes=2-5"}, {"Accept-Encoding", "gzip"}}, 206, "name"},
      {"all", {{"Range", "bytes=-3"}, {"If-Range", etag}}, 206, "\"}\n"},
      {"all", {{"Range", "bytes=7-999999999"}, {"If-Range", date}}, 206, all.substr(7)},
      {"all", {{"Range", "bytes=2-5"}, {"If-Range", past}}, 200, all},
      {"all", {{"Range", "bytes=0-1,4-5"}}, 200, all},
      {"all", {{"Range", "bytes=999999999-"}}, 416, "416 Range Not Satisfiable\n"},
  };
  for (const Case& one : cases) {
    SCOPED_TRACE(one.path + " " + testing::PrintToString(one.headers));
    const http::Response response = AskCatalog(name, "/api/v1/" + one.path, one.headers);
    EXPECT_EQ(response.code, one.code);
    EXPECT_EQ(Lookup(response.headers, "content-encoding"), one.gzipped ? "gzip" : "");
    EXPECT_TRUE((one.gzipped ? Gunzip(response.body, all.size()).value() : response.body) == one.body);
  }
  EXPECT_EQ(AskCatalog(name, kAllBlobs, {}, "HEAD").headers["content-length"], std::to_string(all.size()));
  EXPECT_EQ(AskCatalog(name, kAllBlobs, {}, "POST").code, 405);
  EXPECT_EQ(AskCatalog("absent", kAllBlobs).code, 404);
  EXPECT_THAT(AskCatalog("Not_A_Name", kAllBlobs).body, testing::StartsWith("invalid catalog name: "));
  EXPECT_THAT(GetHttp("resolver", "/metrics").value().body,
              testing::HasSubstr(R"(catalogd_http_request_duration_seconds_bucket{code="304",le="3.6"})"));
}

TEST_F(ClusterCatalogTest, ContentIsServedFromTheMomentThatTheStatusNamesIt) {
  std::string earlier_date;
  for (int round = 0; round < 5; ++round) {
    const std::string blob = NoteBlob("p", std::to_string(round));
    const std::string image = PushBlobs(blob);
    ServeImage(name, image);
    const absl::Time deadline = absl::Now() + absl::Minutes(1);
    while (json::Text(GetObject(Catalog()), "status.resolvedSource.image.ref") != image)
      ASSERT_LT(absl::Now(), deadline);
    http::Response response = AskCatalog(name, kAllBlobs, {{"If-Modified-Since", earlier_date}});
    EXPECT_EQ(response.body, blob);
    earlier_date = response.headers["last-modified"];
  }
}

TEST_F(ClusterCatalogTest, AnswersAreTheSameWithoutTheDiskCacheAndAfterARestart) {
  const std::string blob = NoteBlob("p", "a", 5000);
  ASSERT_TRUE(ServeBlobs(blob));
  const TextMap before = AskCatalog(name, kAllBlobs).headers;
  const std::string cache = ClusterDir() / "state/cache";
  ASSERT_GT(std::filesystem::remove_all(cache), 0);
  EXPECT_EQ(Gunzip(AskCatalog(name, kAllBlobs, {{"Accept-Encoding", "gzip"}}).body, blob.size()).value(),
            blob);
  Restart("resolver");
  const http::Response after = AskCatalog(name, kAllBlobs);
  EXPECT_EQ(after.body, blob);
  EXPECT_EQ(after.headers, before);
}

TEST_F(ClusterCatalogTest, AReplicaThatDoesNotLeadGivesTheSameAnswer) {
  const std::string blob = NoteBlob("p", "a");
  ASSERT_TRUE(ServeBlobs(blob));
  Start("resolver-2");
  const absl::Cleanup stop = [] { Kill("resolver-2"); };
  http::Response answer;
  EXPECT_TRUE(Eventually([&] {
    answer = http::Client()
                 .Send({.url = fmt::format("https://{}/catalogs/{}{}", ClusterEnv("CHANDLER_CATALOGS_2"),
                                           name, kAllBlobs),
                        .transport = ServiceTransport()})
                 .value();
    return testing::AssertionResult(answer.code == 200) << answer.body;
  }));
  EXPECT_EQ(answer.body, blob);
  EXPECT_EQ(answer.headers, AskCatalog(name, kAllBlobs).headers);
}

TEST_F(ClusterCatalogTest, ClientsThatStopReadingDelayNobodyElse) {
  const std::string small = NoteBlob("q", "small");
  ASSERT_TRUE(ServeBlobs(NoteBlob("p", "larger-than-socket-buffers", size_t{12} << 20) + small));
  constexpr int kSlowClients = 40;
  std::atomic<int> stalled = 0;
  std::atomic<bool> released = false;
  std::list<std::jthread> clients;
  const absl::Cleanup release = [&] { released = true; };
  for (int i = 0; i < kSlowClients; ++i) {
    clients.emplace_back(
        [&, origin = "https://" + ClusterEnv("CHANDLER_CATALOGS"), ca = ClusterEnv("CHANDLER_SERVER_CA")] {
          httplib::Client client(origin);
          client.set_ca_cert_path(ca);
          client.Get("/catalogs/" + name + kAllBlobs, [&](const char*, size_t) {
            for (++stalled; !released;) absl::SleepFor(absl::Milliseconds(20));
            return false;
          });
        });
    absl::SleepFor(absl::Milliseconds(2));
  }
  ASSERT_TRUE(Eventually([&] { return testing::AssertionResult(stalled == kSlowClients) << stalled; }));
  EXPECT_EQ(AskCatalog(name, "/api/v1/metas?package=q").body, small);
}

}  // namespace
}  // namespace chandler::test
