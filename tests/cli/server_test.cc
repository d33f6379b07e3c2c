#include <future>
#include <semaphore>

#include "chandler/resolver/v1/resolver.grpc.pb.h"
#include "libs/common/base/waiting.h"
#include "tests/cli/harness.h"
#include "tests/support/registry/registry.h"

namespace chandler::test {
namespace {

using testing::HasSubstr;

class ServerTest : public testing::Test {
 protected:
  select::Catalog Load(const std::string& name, std::string_view blobs, int32_t priority = 0) const {
    return {.name = name,
            .priority = priority,
            .snapshot = catalog::Snapshot::Load(scratch_.Write(name + "/db.json", blobs)).value()};
  }
  Finished Ask(const Arguments& arguments) const {
    return Chandler(arguments + Arguments{"--server", resolver_.address()});
  }

  // The image of db.v1.1.0 is a sample, and that of db.v2.0.0 never arrives.
  absl::StatusOr<bundle::Bundle> Pull(std::string_view image, const std::stop_token& stop) {
    if (image == "example.invalid/bundle:1.1.0") return bundle::Bundle::Read(Greeter("1.1.0"));
    if (image == "example.invalid/bundle:2.0.0") {
      stalled_.release();
      SleepFor(absl::Minutes(5), stop);
      stopped_.release();
    }
    return absl::UnavailableError("the registry is down");
  }

  Scratch scratch_;
  std::counting_semaphore<> stalled_{0};
  std::counting_semaphore<> stopped_{0};
  LocalResolver resolver_{std::bind_front(&ServerTest::Pull, this)};
};

TEST_F(ServerTest, GivesTheOfflineAnswers) {
  resolver_.Serve({Load("main", DbCatalog() + PackageBlob("lonely") + ChannelBlob("broken", "c", "5"))});
  const std::string crd = "/manifests/greetings.crd.yaml";
  for (const Arguments& command :
       std::vector<Arguments>{{"resolve", "db", "-o", "yaml"},
                              {"resolve", "dbb"},
                              {"resolve", "broken"},
                              {"resolve", "db", "--version", "?"},
                              {"versions", "db"},
                              {"search"},
                              {"graph", "db"},
                              {"validate", "-o", "json"},
                              {"render", Greeter("1.0.0"), "-n", "a"},
                              {"render", "db.v9", "-n", "a"},
                              {"check-crd", Greeter("1.1.0") + crd, Greeter("1.0.0") + crd}}) {
    SCOPED_TRACE(testing::PrintToString(command));
    const Finished offline =
        Chandler(command.front() == "check-crd" ? command : command + Arguments{"-c", scratch_.Path("main")});
    const Finished served = Ask(command);
    EXPECT_EQ(std::tie(served.exit_code, served.out, served.err),
              std::tie(offline.exit_code, offline.out, offline.err));
  }
}

TEST_F(ServerTest, SaysWhatIsMissing) {
  EXPECT_THAT(Ask({"validate"}).err, HasSubstr("has not listed the catalogs yet"));
  EXPECT_EQ(Ask({"render", Greeter("1.0.0"), "-n", "a"}).exit_code, 0);
  resolver_.Serve({Load("main", DbCatalog()), {.name = "down", .problem = "refused"}});
  EXPECT_THAT(Ask({"search"}).err, HasSubstr("catalog \"down\" is left out"));
  EXPECT_EQ(Ask({"validate"}).out, "down: catalog broken: it has no content yet: refused\n");
  EXPECT_THAT(Ask({"render", "db.v1.1.0", "-n", "a"}).err, HasSubstr("\"down\" has no content yet"));

  const Finished nobody = Chandler({"search", "--server", fmt::format("127.0.0.1:{}", FreeLoopbackPort())});
  EXPECT_EQ(nobody.exit_code, 2);
  EXPECT_THAT(nobody.err, testing::StartsWith("error: nothing answers"));
}

TEST_F(ServerTest, RendersByNameFromTheCatalogThatRanksHighest) {
  const std::string other = BundleBlob("db", "1.1.0", "{image: 'example.invalid/other:1'}");
  const Arguments render = {"render", "db.v1.1.0", "-n", "a"};
  resolver_.Serve({Load("a", other), Load("b", DbCatalog(), 1)});
  EXPECT_EQ(Ask(render).out, Chandler({"render", Greeter("1.1.0"), "-n", "a"}).out);
  EXPECT_EQ(Ask(render + Arguments{"-l", "olm.operatorframework.io/metadata.name=a"}).err,
            "error: the registry is down\n");
  resolver_.Serve({Load("a", other), Load("b", DbCatalog())});
  EXPECT_THAT(Ask(render).err, HasSubstr("different images in catalogs \"a\" and \"b\""));
}

TEST_F(ServerTest, StalledPullsAreBoundedHoldUpNothingElseAndEndWithTheirCallers) {
  resolver_.Serve({Load("main", DbCatalog())});
  const auto stub = api::v1::ResolverService::NewStub(
      grpc::CreateChannel(resolver_.address(), grpc::InsecureChannelCredentials()));
  api::v1::RenderRequest request;
  request.set_install_namespace("a");
  request.mutable_catalog_bundle()->set_name("db.v2.0.0");
  std::array<grpc::ClientContext, 32> contexts;
  std::vector<std::future<grpc::Status>> calls;
  for (grpc::ClientContext& context : contexts) {
    calls.push_back(std::async(std::launch::async, [&] {
      api::v1::RenderResponse response;
      return stub->Render(&context, request, &response);
    }));
    EXPECT_TRUE(stalled_.try_acquire_for(std::chrono::minutes(1)));
  }
  std::future<Finished> queued =
      std::async(std::launch::async, [&] { return Ask({"render", "db.v1.1.0", "-n", "a"}); });
  EXPECT_EQ(Ask({"resolve", "db"}).exit_code, 0);
  EXPECT_EQ(Ask({"render", Greeter("1.0.0"), "-n", "a"}).exit_code, 0);
  EXPECT_EQ(queued.wait_for(std::chrono::seconds(1)), std::future_status::timeout);
  for (grpc::ClientContext& context : contexts) {
    context.TryCancel();
    EXPECT_TRUE(stopped_.try_acquire_for(std::chrono::minutes(1)));
  }
  EXPECT_EQ(queued.get().exit_code, 0);
}

}  // namespace
}  // namespace chandler::test
