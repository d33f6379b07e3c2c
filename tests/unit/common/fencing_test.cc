// What keeps a write from leaving once it is no longer allowed.
#include <csignal>

#include "libs/common/http/client.h"
#include "libs/common/http/fuse.h"
#include "tests/support/base/fake_server.h"
#include "tests/support/base/matchers.h"

namespace chandler::http {
namespace {

Request GuardedPost(const test::FakeServer& server, std::string body, std::function<bool()> may_send) {
  return {.method = "POST",
          .url = "http://" + server.host(),
          .body = std::move(body),
          .transport = std::make_shared<Transport>(Transport{.proxy = ""}),
          .may_send = std::move(may_send)};
}

TEST(FencingTest, AWriteThatIsPartlySentIsNotFinishedOnceItIsForbidden) {
  for (const bool stays_allowed : {true, false}) {
    std::atomic<bool> allowed = true;
    std::atomic<bool> arrived = false;
    auto slow = std::make_unique<httplib::Server>();
    slow->set_pre_routing_handler([&](const auto&, auto&) {
      allowed = stays_allowed;
      return httplib::Server::HandlerResponse::Unhandled;
    });
    const test::FakeServer server(std::move(slow), [&](const auto&, auto&) { arrived = true; });
    // More than the sockets hold, so that the rest waits for the server to read.
    Request request = GuardedPost(server, std::string(size_t{48} << 20, 'x'), [&] { return allowed.load(); });
    request.headers["Content-Type"] = "text/plain";
    EXPECT_EQ(Client().Send(request).status().code(),
              stays_allowed ? absl::StatusCode::kOk : absl::StatusCode::kCancelled);
    EXPECT_EQ(arrived, stays_allowed);
  }
}

void FreezeFor(int seconds) {
  sigevent thaw = {};
  thaw.sigev_notify = SIGEV_SIGNAL;
  thaw.sigev_signo = SIGCONT;
  timer_t timer = {};
  const itimerspec once = {.it_value = {.tv_sec = seconds}};
  if (timer_create(CLOCK_MONOTONIC, &thaw, &timer) == 0 && timer_settime(timer, 0, &once, nullptr) == 0)
    raise(SIGSTOP);
}

TEST(FencingDeathTest, AProcessFrozenBetweenTheLastCheckAndSendingEndsWithoutSending) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto send = [] {
    const test::FakeServer server(std::make_unique<httplib::Server>(), [](const auto&, auto&) { _exit(7); });
    int checks = 0;  // The first is on leaving the queue.
    return Client()
        .Send(GuardedPost(server, "{}",
                          [&] {
                            if (++checks == 2) FreezeFor(Fuse::kSeconds + 1);
                            return true;
                          }))
        .ok();
  };
  EXPECT_EXIT(send(), testing::ExitedWithCode(1), "stood still while sending a write");
}

}  // namespace
}  // namespace chandler::http
