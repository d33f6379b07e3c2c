#include <grpcpp/create_channel.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "chandler/resolver/v1/resolver.grpc.pb.h"
#include "services/resolver/api/answers.h"
#include "services/resolver/api/service.h"
#include "tests/support/base/matchers.h"
#include "tests/unit/decisions/sample_catalog.h"

namespace chandler::api {
namespace {

using testing::ElementsAre;
using Stub = v1::ResolverService::Stub;

class ResolverApiTest : public testing::Test {
 protected:
  ResolverApiTest() {
    const auto main = sample::Load(
        sample::Etcd() + sample::Bundle("backup-etcd", "1.0.0+2", "{type: olm.constraint, value: {}}") +
        sample::Bundle("a-store", "1.0.0",
                       "{type: olm.csv.metadata, value: {displayName: Key Store, keywords: [db, ETCD]}}") +
        sample::Deprecations("a-store", {{"package", "", "gone"}}) + sample::Channel("broken", "c", "5"));
    catalogs_ = {{.name = "main", .image = "example.com/main@sha256:1", .snapshot = main},
                 {.name = "mirror", .priority = -1, .snapshot = main},
                 {.name = "down", .priority = -2, .labels = {{"far", "yes"}}, .problem = "refused"}};
    holder_.Set(catalogs_);
  }

  // Through a real gRPC server in this process.
  template <typename Request, typename Response>
  Response Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                const Request& request) {
    grpc::ClientContext context;
    Response response;
    status_ = (stub_.get()->*method)(&context, request, &response);
    return response;
  }

  v1::Failure LastFailure() const {
    v1::StatusDetails details;
    v1::Failure failure;
    EXPECT_TRUE(details.ParseFromString(status_.error_details()) && details.details_size() == 1 &&
                details.details(0).UnpackTo(&failure));
    return failure;
  }

  static v1::ResolveRequest Wanting(const std::string& package, const std::string& range = "",
                                    const std::string& selector = "!far") {
    v1::ResolveRequest request;
    request.set_package_name(package);
    request.set_version_range(range);
    request.set_catalog_selector(selector);
    return request;
  }

  std::vector<select::Catalog> catalogs_;
  select::CatalogHolder holder_;
  std::unique_ptr<grpc::Service> service_ = MakeResolverService(holder_, /*pull=*/{});
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_ =
      grpc::ServerBuilder()
          .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port_)
          .RegisterService(service_.get())
          .BuildAndStart();
  std::unique_ptr<Stub> stub_ = v1::ResolverService::NewStub(
      grpc::CreateChannel(fmt::format("127.0.0.1:{}", port_), grpc::InsecureChannelCredentials()));
  grpc::Status status_;
};

TEST_F(ResolverApiTest, ResolveGivesTheBundleAndTheConditions) {
  const v1::ResolveResponse response = Call(&Stub::Resolve, Wanting("backup-etcd"));
  EXPECT_EQ(
      response.bundle().ShortDebugString(),
      R"(name: "backup-etcd.v1.0.0+2" version: "1.0.0" release: "2" image: "example.com/backup-etcd:1.0.0+2" )"
      R"(catalog: "main" dependency_type: "olm.constraint")");
  ASSERT_EQ(response.conditions_size(), 4);
  EXPECT_EQ(response.conditions(3).reason(), "Absent");

  v1::ResolveRequest upgrade = Wanting("etcd");
  upgrade.mutable_installed()->set_name("etcd.v1.0.0");
  upgrade.mutable_installed()->set_version("1.0.0");
  EXPECT_EQ(Call(&Stub::Resolve, upgrade).bundle().version(), "1.1.0");
  upgrade.set_policy(v1::UPGRADE_POLICY_SELF_CERTIFIED);
  EXPECT_EQ(Call(&Stub::Resolve, upgrade).bundle().version(), "2.0.0");
}

TEST_F(ResolverApiTest, FailuresHaveCanonicalCodesAndCausesAsData) {
  const std::vector<std::tuple<v1::ResolveRequest, grpc::StatusCode, std::string>> cases = {
      {Wanting("etce"), grpc::NOT_FOUND,
       R"(NO_MATCH causes { kind: CAUSE_KIND_UNKNOWN_PACKAGE options: "etcd")"},
      {Wanting("etcd", "3"), grpc::NOT_FOUND, R"(NO_VERSION_IN_RANGE options: "2.0.0")"},
      {Wanting("etcd", ">>"), grpc::INVALID_ARGUMENT, "INVALID_RANGE"},
      {Wanting("etcd", "", "a b"), grpc::INVALID_ARGUMENT, "INVALID_SELECTOR"},
      {Wanting("broken"), grpc::FAILED_PRECONDITION, "PACKAGE_BROKEN"},
      {Wanting("etcd", "", "far"), grpc::UNAVAILABLE,
       R"(subject: "down" causes { kind: CAUSE_KIND_CATALOG_NOT_LOADED)"},
  };
  for (const auto& [request, code, failure] : cases) {
    Call(&Stub::Resolve, request);
    EXPECT_EQ(status_.error_code(), code) << failure;
    EXPECT_THAT(LastFailure().ShortDebugString(), testing::HasSubstr(failure));
    v1::ResolveResponse offline;
    EXPECT_EQ(Message(Resolve(*holder_.Get(), request, offline)), status_.error_message());
  }
  Call(&Stub::Resolve, Wanting(""));
  EXPECT_EQ(status_.error_message(), "package_name is required");
  Call(&Stub::Resolve, Wanting(std::string(254, 'a')));
  EXPECT_EQ(status_.error_code(), grpc::INVALID_ARGUMENT);
}

TEST_F(ResolverApiTest, AHugeExplanationStillReachesTheCaller) {
  v1::ResolveRequest request = Wanting("etcd");
  std::string channel;
  while (channel.size() < 250) channel += "é";
  for (int i = 0; i < 256; ++i) request.add_channels(channel);
  Call(&Stub::Resolve, request);
  EXPECT_EQ(status_.error_code(), grpc::NOT_FOUND);
  EXPECT_EQ(LastFailure().causes(0).kind(), v1::CAUSE_KIND_UNKNOWN_CHANNEL);
}

TEST_F(ResolverApiTest, ListsCatalogsWithAndWithoutContent) {
  const v1::ListCatalogsResponse response = Call(&Stub::ListCatalogs, {});
  ASSERT_EQ(response.catalogs_size(), 3);
  EXPECT_FALSE(response.catalogs(0).serving());
  EXPECT_EQ(response.catalogs(0).problem(), "refused");
  EXPECT_EQ(response.catalogs(1).package_count(), 4);
  EXPECT_EQ(response.catalogs(1).labels().at(std::string(select::kCatalogNameLabel)), "main");
}

TEST_F(ResolverApiTest, SearchRanksNamesAboveKeywords) {
  const auto search = [&](const std::string& query) {
    v1::ListPackagesRequest request;
    request.set_query(query);
    request.set_catalog_selector(fmt::format("{}!=mirror", select::kCatalogNameLabel));
    const v1::ListPackagesResponse response = Call(&Stub::ListPackages, request);
    EXPECT_THAT(response.unreachable(), ElementsAre("down"));
    std::vector<std::string> names;
    for (const v1::Package& package : response.packages()) {
      names.push_back(package.name() + (package.deprecated() ? "!" : "") + ":" + package.best_version());
    }
    return names;
  };
  EXPECT_THAT(search(""), ElementsAre("a-store!:1.0.0", "backup-etcd:1.0.0", "broken:", "etcd:2.0.0"));
  EXPECT_THAT(search("Etcd"), ElementsAre("etcd:2.0.0", "backup-etcd:1.0.0", "a-store!:1.0.0"));
  EXPECT_THAT(search(" key  db"), ElementsAre("a-store!:1.0.0"));
  EXPECT_THAT(search("key zebra"), ElementsAre());
}

TEST_F(ResolverApiTest, PagesComeFromOneStateOfTheCatalogs) {
  v1::ListBundlesRequest request;
  request.set_package_name("etcd");
  request.set_version_range(">1.0");
  request.set_page_size(4);
  const v1::ListBundlesResponse first = Call(&Stub::ListBundles, request);
  request.set_page_token(first.next_page_token());
  holder_.Set(catalogs_);
  const v1::ListBundlesResponse second = Call(&Stub::ListBundles, request);
  std::vector<std::string> listed;
  for (const v1::ListBundlesResponse* page : {&first, &second}) {
    for (const v1::Bundle& bundle : page->bundles()) {
      listed.push_back(
          fmt::format("{}/{}/{}", bundle.catalog(), bundle.entries().at(0).channel(), bundle.version()));
    }
  }
  EXPECT_THAT(listed, ElementsAre("main/fast/2.0.0", "main/stable/1.2.0", "main/stable/1.1.0",
                                  "mirror/fast/2.0.0", "mirror/stable/1.2.0", "mirror/stable/1.1.0"));
  EXPECT_EQ(second.next_page_token(), "");
  EXPECT_THAT(second.unreachable(), ElementsAre("down"));

  catalogs_[0].image += "2";
  holder_.Set(catalogs_);
  Call(&Stub::ListBundles, request);
  EXPECT_EQ(status_.error_code(), grpc::ABORTED);
  request.clear_version_range();
  Call(&Stub::ListBundles, request);
  EXPECT_EQ(status_.error_code(), grpc::INVALID_ARGUMENT);
  request.clear_page_token();
  request.set_page_size(-1);
  Call(&Stub::ListBundles, request);
  EXPECT_EQ(status_.error_message(), "page_size must not be negative");
}

}  // namespace
}  // namespace chandler::api
