#include "services/resolver/api/slow_calls.h"

#include <deque>
#include <future>

#include <gmock/gmock.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "chandler/resolver/v1/resolver.grpc.pb.h"
#include "services/resolver/api/faults.h"
#include "tests/support/base/matchers.h"
#include "tests/unit/decisions/sample_catalog.h"

namespace chandler::api::slow {
namespace {

using testing::ElementsAre;

// Each call's work waits until it is released, or its caller gives up. A request's query names the caller,
// and its page size stands for its bytes.
class SlowCallsTest : public testing::Test, public v1::ResolverService::CallbackService {
 protected:
  struct Sent {
    grpc::ClientContext context;
    v1::ListPackagesRequest request;
    v1::ListPackagesResponse response;
    std::promise<grpc::StatusCode> promise;
    std::shared_future<grpc::StatusCode> code = promise.get_future();
  };

  void TearDown() override {
    ReleaseAll();
    for (const Sent& one : sent_) one.code.wait();
  }

  // Returns once the server has started, queued or refused it.
  Sent& Send(const std::string& caller, int bytes = 0) {
    Sent& one = sent_.emplace_back();
    one.request.set_query(caller);
    one.request.set_page_size(bytes);
    stub_->async()->ListPackages(
        &one.context, &one.request, &one.response,
        [&one](const grpc::Status& status) { one.promise.set_value(status.error_code()); });
    const auto has_arrived = [this] { return arrived_ == sent_.size(); };
    const absl::MutexLock lock(&mutex_, absl::Condition(&has_arrived));
    return one;
  }

  // Waits for `count` calls to have begun, and gives the callers of all that have.
  std::multiset<std::string> Begun(size_t count) {
    const auto is_reached = [&] { return begun_.size() >= count; };
    const absl::MutexLock lock(&mutex_, absl::Condition(&is_reached));
    return begun_;
  }

  void ReleaseAll() { released_.request_stop(); }

  std::deque<Sent> sent_;

 private:
  grpc::ServerUnaryReactor* ListPackages(grpc::CallbackServerContext* /*context*/,
                                         const v1::ListPackagesRequest* request,
                                         v1::ListPackagesResponse* /*response*/) override {
    const auto work = [this, request](const std::stop_token& stop) {
      bool is_over = false;
      const auto end = [&] {
        const absl::MutexLock ending(&mutex_);
        is_over = true;
      };
      const std::stop_callback on_stop(stop, end);
      const std::stop_callback on_release(released_.get_token(), end);
      const absl::MutexLock lock(&mutex_);
      begun_.insert(request->query());
      mutex_.Await(absl::Condition(&is_over));
      return grpc::Status::OK;
    };
    grpc::ServerUnaryReactor* call = calls_.Start(request->query(), request->page_size(), work);
    const absl::MutexLock lock(&mutex_);
    ++arrived_;
    return call;
  }

  absl::Mutex mutex_;
  size_t arrived_ = 0;
  std::multiset<std::string> begun_;
  std::stop_source released_;
  SlowCalls calls_{2};
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_ =
      grpc::ServerBuilder()
          .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port_)
          .RegisterService(this)
          .BuildAndStart();
  std::unique_ptr<v1::ResolverService::Stub> stub_ = v1::ResolverService::NewStub(
      grpc::CreateChannel(fmt::format("127.0.0.1:{}", port_), grpc::InsecureChannelCredentials()));
};

TEST_F(SlowCallsTest, CallsWaitInOrderAndNoCallerGetsOverHalfOfTheThreads) {
  for (const char* caller : {"a", "a", "b", "c", "d"}) Send(caller);
  EXPECT_THAT(Begun(2), ElementsAre("a", "b"));
  sent_[2].context.TryCancel();
  EXPECT_THAT(Begun(3), ElementsAre("a", "b", "c"));
  sent_[0].context.TryCancel();
  EXPECT_THAT(Begun(4), ElementsAre("a", "a", "b", "c"));
  ReleaseAll();
  for (const int i : {1, 3, 4}) EXPECT_EQ(sent_[i].code.get(), grpc::OK);
}

TEST_F(SlowCallsTest, OneCallerCannotFillTheQueueAndAFullQueueRefuses) {
  for (const char* caller : {"a", "b"}) {
    for (size_t i = 0; i < SlowCalls::kMaxWaiting / 2; ++i) Send(caller);
    EXPECT_EQ(Send(caller).code.get(), grpc::RESOURCE_EXHAUSTED);
  }
  Send("c");
  Send("c");
  EXPECT_EQ(Send("d").code.get(), grpc::RESOURCE_EXHAUSTED);
  ReleaseAll();
  EXPECT_EQ(std::ranges::count(sent_, grpc::OK, [](const Sent& one) { return one.code.get(); }),
            SlowCalls::kMaxWaiting + 2);
}

TEST_F(SlowCallsTest, WaitingRequestsAreLimitedInSizeAndOneThatIsGivenUpMakesRoom) {
  Send("a");
  Sent& large = Send("a", SlowCalls::kMaxWaitingBytes);
  EXPECT_EQ(Send("a", 1).code.get(), grpc::RESOURCE_EXHAUSTED);
  large.context.TryCancel();
  // The server hears of the cancellation a little later.
  while (Send("a", 1).code.wait_for(std::chrono::milliseconds(200)) == std::future_status::ready)
    ASSERT_LT(sent_.size(), 1000);
  ReleaseAll();
  EXPECT_EQ(sent_.back().code.get(), grpc::OK);
  EXPECT_EQ(Begun(2).size(), 2);
}

TEST(FaultListerTest, ItGivesTheFaultsOfTheSnapshotAtHand) {
  FaultLister lister;
  for (const std::string package : {"first", "second"}) {
    const select::CatalogList catalogs(
        {{.name = "main", .snapshot = sample::Load(sample::Channel(package, "c", "5"))}});
    for (int i = 0; i < 2; ++i) {
      v1::ListFaultsResponse response;
      ASSERT_OK(lister.List(catalogs, {}, response));
      EXPECT_THAT(response.faults(), ElementsAre(testing::Property(&v1::Fault::package_name, package)));
    }
  }
}

}  // namespace
}  // namespace chandler::api::slow
