#include <atomic>

#include <absl/synchronization/notification.h>

#include "libs/common/base/digest.h"
#include "tests/support/base/fake_server.h"
#include "tests/unit/image/fixture.h"

namespace chandler::image {
namespace {

using httplib::Request;
using httplib::Response;

class ProtocolTest : public PullerTest {
 protected:
  void SetUp() override {
    options_.certificates_dir = home_.path() / "certificates";
    test::MakeCertificate(options_.certificates_dir / "fake.crt", home_.path() / "fake.key");
    std::filesystem::copy(registry_.certificates_dir(), options_.certificates_dir);
    Restart();
  }

  test::FakeServer Serve(const httplib::Server::Handler& handler) {
    return {std::make_unique<httplib::SSLServer>((options_.certificates_dir / "fake.crt").c_str(),
                                                 (home_.path() / "fake.key").c_str()),
            handler};
  }

  // Answers with what the real registry stores for an image.
  void ServeImage(const Request& request, Response& response) const {
    const std::string& digest =
        request.path.find("/manifests/") == std::string::npos ? request.path : pinned_;
    response.set_content(ReadFile(registry_.BlobFile(digest)).value(), "application/octet-stream");
  }

  void LogInTo(const test::FakeServer& server,
               std::string_view fields = R"("username": "u", "password": "p")") {
    LogIn(fmt::format(R"({{"{}": {{{}}}}})", server.host(), fields));
  }

  static void Challenge(Response& response, const std::string& challenge) {
    response.status = 401;
    response.set_header("WWW-Authenticate", challenge);
  }

  const std::string pinned_ = PushNamed("served:v1");
};

TEST_F(ProtocolTest, ABearerChallengeIsAnsweredWithEachKindOfLogin) {
  std::atomic<int> issued = 0;
  std::string want_proof;
  const test::FakeServer tokens = Serve([&](const Request& request, Response& response) {
    EXPECT_EQ(request.get_param_value("scope"), "repository:team/x:pull");
    EXPECT_EQ(request.get_param_value("service"), "a&b");
    EXPECT_EQ(request.method + " " + request.get_header_value("Authorization") +
                  request.get_param_value("refresh_token"),
              want_proof);
    response.body =
        fmt::format(R"({{"{}": "t{}"}})", request.method == "GET" ? "token" : "access_token", ++issued);
  });
  std::atomic<int> spent = 0;
  const test::FakeServer front = Serve([&](const Request& request, Response& response) {
    // Each token is good for one request, as if it had expired.
    if (request.get_header_value("Authorization") != fmt::format("Bearer t{}", spent + 1)) {
      return Challenge(response,
                       fmt::format(R"(Bearer realm="https://{}/token",service="a&b")", tokens.host()));
    }
    ++spent;
    ServeImage(request, response);
  });
  const TextMap logins = {
      {"", "GET "}, {R"("auth": "dTpw")", "GET Basic dTpw"}, {R"("identitytoken": "i&d")", "POST i&d"}};
  for (const auto& [fields, proof] : logins) {
    want_proof = proof;
    LogInTo(front, fields);
    puller_->KeepOnly({}, Content::kBundle);
    EXPECT_OK(PullFiles(front.host() + "/team/x:v1"));
  }
  EXPECT_EQ(issued, 6);
}

TEST_F(ProtocolTest, CredentialsFollowARedirectOnlyWithinTheRegistry) {
  std::atomic<bool> storage_asks_for_login = true;
  const test::FakeServer storage = Serve([&](const Request& request, Response& response) {
    EXPECT_FALSE(request.has_header("Authorization"));
    storage_asks_for_login ? Challenge(response, "Basic") : ServeImage(request, response);
  });
  const test::FakeServer front = Serve([&](const Request& request, Response& response) {
    if (request.get_header_value("Authorization") != "Basic dTpw")
      return Challenge(response, "Basic realm=x");
    response.set_redirect(
        (request.path.starts_with("/v2") ? "/moved" : "https://" + storage.host()) + request.path, 307);
  });
  LogInTo(front);
  EXPECT_THAT(PullFiles(front.host() + "/x:v1"), FailsWith("the registry's storage answered 401"));
  storage_asks_for_login = false;
  EXPECT_OK(PullFiles(front.host() + "/x:v1"));
}

TEST_F(ProtocolTest, FaultsAreRetryableAndReadTheSameEachTime) {
  const test::FakeServer plain(std::make_unique<httplib::Server>(),
                               [](const Request&, Response&) { ADD_FAILURE(); });
  std::atomic<int> request_id = 0;
  const std::map<std::string, httplib::Server::Handler> faults = {
      {"over plain HTTP",
       [&](const Request&, Response& r) {
         Challenge(r, fmt::format(R"(Bearer realm="http://{}/")", plain.host()));
       }},
      {"is not marked insecure",
       [&](const Request&, Response& r) { r.set_redirect("http://" + plain.host()); }},
      {"is not a URL", [](const Request&, Response& r) { r.set_redirect("file:///nowhere"); }},
      {"stopped after 10 redirects", [](const Request&, Response& r) { r.set_redirect("/again"); }},
      {"not an OCI or Docker schema 2 manifest", [](const Request&, Response& r) { r.body = "<html>"; }},
      {"the response is over 4194304 bytes", [](const Request&, Response& r) { r.body.resize(5 << 20); }},
      {"does not match its digest",
       [&](const Request& request, Response& r) {
         ServeImage(request, r);
         r.set_header("Docker-Content-Digest", "sha256:" + Sha256Hex(""));
       }},
      {"the registry answered 503 UNAVAILABLE",
       [&](const Request&, Response& r) {
         r.status = 503;
         r.body = fmt::format(R"({{"errors": [{{"code": "UNAVAILABLE", "message": "request {}"}}]}})",
                              ++request_id);
       }},
  };
  for (const auto& [want, handler] : faults) {
    const test::FakeServer front = Serve(handler);
    LogInTo(front);
    const absl::Status status = PullFiles(front.host() + "/x:v1").status();
    EXPECT_THAT(status, FailsWith(want));
    EXPECT_TRUE(absl::IsUnavailable(status)) << status;
    EXPECT_EQ(PullFiles(front.host() + "/x:v1").status(), status);
  }
}

TEST_F(ProtocolTest, ThrottlingIsWaitedOutAndAFailedAttemptLeavesNoTrace) {
  std::atomic<int> refusals_left = 8;
  const test::FakeServer front = Serve([&](const Request& request, Response& response) {
    if (--refusals_left < 0) return ServeImage(request, response);
    response.status = 429;
    response.set_header("Retry-After", "3600");
  });
  EXPECT_THAT(PullFiles(front.host() + "/x:v1"), FailsWith("the registry answered 429"));
  EXPECT_EQ(refusals_left, 3);
  EXPECT_OK(PullFiles(front.host() + "/x:v1"));
}

TEST_F(ProtocolTest, AStalledRegistryDelaysNoOtherPullAndCanBeCancelled) {
  absl::Notification reached;
  absl::Notification released;
  const test::FakeServer stalled = Serve([&](const Request&, Response&) {
    reached.Notify();
    released.WaitForNotification();
  });
  std::jthread waiting([&](const std::stop_token& stop) {
    EXPECT_TRUE(absl::IsCancelled(puller_->Resolve(Ref(stalled.host() + "/x:v1"), stop).status()));
  });
  reached.WaitForNotification();
  EXPECT_OK(PullFiles(pinned_));
  waiting = {};
  released.Notify();
}

}  // namespace
}  // namespace chandler::image
