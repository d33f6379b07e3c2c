// Faults that a real API server cannot be made to show on demand.
#include <deque>

#include "libs/common/base/files.h"
#include "libs/common/kube/follow.h"
#include "tests/support/base/fake_server.h"
#include "tests/support/base/matchers.h"

namespace chandler::kube {
namespace {

using testing::ElementsAre;

struct Reply {
  int code = 200;
  std::string body;
  bool breaks = false;  // The connection is cut after the body.
};

std::string Item(std::string_view name, int version) {
  return fmt::format(R"({{"metadata":{{"name":"{}","resourceVersion":"{}"}}}})", name, version);
}

Reply Page(std::string_view items, int version, std::string_view next = "") {
  return {200, fmt::format(R"({{"metadata":{{"resourceVersion":"{}","continue":"{}"}},"items":[{}]}})",
                           version, next, items)};
}

std::string EventLine(std::string_view type, std::string_view object) {
  return fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", type, object);
}

const Gvk kPodKind = {"", "v1", "Pod"};
const std::string kExpired = R"({"code":410,"message":"expired"})";

// Gives the scripted replies a few bytes at a time, and notes what is asked and what a follower hears.
class ApiFaultTest : public testing::Test, public Follower {
 protected:
  Config ConfigOf() const { return {.server = "http://" + server_.host(), .transport = {.proxy = ""}}; }

  void Script(std::deque<Reply> replies) {
    const absl::MutexLock lock(&mutex_);
    replies_ = std::move(replies);
  }

  void FollowThrough(std::deque<Reply> replies) {
    Script(std::move(replies));
    Client client(ConfigOf());
    Follow(client, {kPodKind}, false, *this, script_ended_.get_token());
  }

  std::vector<std::string> Asked() {
    const absl::MutexLock lock(&mutex_);
    return asked_;
  }

  std::string heard_;

 private:
  void OnListStart() override { heard_ += "["; }
  void OnListEnd(std::string_view version) override { heard_ += fmt::format("]{} ", version); }
  void OnWatching() override { heard_ += "watching "; }
  void OnFailure(const absl::Status& /*cause*/) override { heard_ += "failed "; }
  absl::Status OnChanged(std::string_view json) override { return Hear('+', json); }
  absl::Status OnDeleted(std::string_view json) override { return Hear('-', json); }

  absl::Status Hear(char sign, std::string_view json) {
    ASSIGN_OR_RETURN(const Object object, ReadObject(json));
    heard_ += fmt::format("{}{} ", sign, object.name);
    return absl::OkStatus();
  }

  void Answer(const httplib::Request& request, httplib::Response& response) {
    if (request.path == "/api/v1") {
      return response.set_content(R"({"resources":[{"name":"pods","kind":"Pod"}]})", "application/json");
    }
    const absl::MutexLock lock(&mutex_);
    if (replies_.empty()) return static_cast<void>(script_ended_.request_stop());
    asked_.push_back(fmt::format("{}{}{}{}", request.has_param("watch") ? "watch" : request.method,
                                 request.get_param_value("resourceVersion"),
                                 request.get_param_value("continue"),
                                 request.get_header_value("Authorization")));
    response.status = replies_.front().code;
    if (response.status == 429) response.set_header("Retry-After", "0");
    response.set_chunked_content_provider(
        "application/json", [reply = replies_.front()](size_t, httplib::DataSink& sink) {
          for (size_t i = 0; i < reply.body.size(); i += 7)
            sink.write(&reply.body[i], std::min<size_t>(7, reply.body.size() - i));
          if (!reply.breaks) sink.done();
          return !reply.breaks;
        });
    replies_.pop_front();
  }

  absl::Mutex mutex_;
  std::deque<Reply> replies_;
  std::vector<std::string> asked_;
  std::stop_source script_ended_;
  test::FakeServer server_{std::make_unique<httplib::Server>(), std::bind_front(&ApiFaultTest::Answer, this)};
};

TEST_F(ApiFaultTest, AShedRequestIsRepeatedTenTimesAtMost) {
  Client client(ConfigOf());
  Script({{429}, {429}, {200, "done"}});
  EXPECT_EQ(client.Send(Create({kPodKind}, "{}")).value(), "done");
  Script(std::deque<Reply>(20, {429}));
  EXPECT_TRUE(absl::IsResourceExhausted(client.Send(Get({kPodKind, "", "a"})).status()));
  EXPECT_EQ(Asked().size(), 3 + 11);
}

TEST(RetryAfterTest, IsSecondsOrADate) {
  const auto delay = [](const char* text) {
    return http::RetryAfter({.headers = {{"retry-after", text}}}, absl::FromUnixSeconds(10));
  };
  EXPECT_EQ(delay("3"), absl::Seconds(3));
  EXPECT_EQ(delay("Thu, 01 Jan 1970 00:00:15 GMT"), absl::Seconds(5));
  EXPECT_EQ(delay("soon"), std::nullopt);
}

TEST_F(ApiFaultTest, AWriteIsNotRepeatedAfterABreakOrOnceTheLeaseIsLost) {
  Client client(ConfigOf(), [this] { return Asked().size() < 2; });
  Script({{200, "{", true}, {429}, {200}});
  EXPECT_THAT(client.Send(Create({kPodKind}, "{}")), test::FailsWith("cannot reach"));
  EXPECT_THAT(client.Send(Create({kPodKind}, "{}")), test::FailsWith("not the leader"));
  EXPECT_THAT(Asked(), ElementsAre("POST", "POST"));
}

TEST_F(ApiFaultTest, ARefusedTokenIsReadAgainAtOnce) {
  const TempDir folder = TempDir::Create().value();
  Config config = ConfigOf();
  config.token_file = folder.path() / "token";
  ASSERT_OK(WriteFile(config.token_file, "old"));
  Client client(config);
  ASSERT_OK(client.Discover(kPodKind));
  ASSERT_OK(WriteFile(config.token_file, "new"));
  Script({{401}, {401}, {200}});
  EXPECT_TRUE(absl::IsUnauthenticated(client.Send(Get({kPodKind, "", "a"})).status()));
  EXPECT_THAT(Asked(), ElementsAre("GETBearer old", "GETBearer new"));
}

TEST_F(ApiFaultTest, AnExpiredContinueTokenStartsTheListAgain) {
  FollowThrough({Page(Item("a", 1), 5, "@2"), {410, kExpired}, Page("", 6, "@3"), Page(Item("b", 2), 6)});
  EXPECT_THAT(Asked(), ElementsAre("GET", "GET@2", "GET", "GET@3"));
  EXPECT_THAT(heard_, testing::StartsWith("[+a failed [+b ]6 "));
}

TEST_F(ApiFaultTest, AnEventCutShortIsDroppedAndTheWatchResumesFromTheLastWholeOne) {
  const std::string deletion = EventLine("DELETED", Item("a", 8));
  FollowThrough(
      {Page("", 5),
       {200, EventLine("ADDED", Item("a", 6)) + EventLine("BOOKMARK", Item("", 7)) + deletion.substr(0, 40),
        true},
       {200, deletion},
       {200}});
  EXPECT_THAT(Asked(), ElementsAre("GET", "watch5", "watch7", "watch8"));
  EXPECT_THAT(heard_, testing::StartsWith("[]5 watching +a failed -a watching "));
}

TEST_F(ApiFaultTest, AnExpiredWatchListsAgainAndNeverPassesForHealthyAfterAFailure) {
  FollowThrough({Page("", 5), {429}, {429}, {200, EventLine("ERROR", kExpired)}, Page(Item("b", 8), 9)});
  EXPECT_THAT(Asked(), ElementsAre("GET", "watch5", "watch5", "watch5", "GET"));
  EXPECT_THAT(heard_, testing::StartsWith("[]5 failed failed [+b ]9 "));
}

}  // namespace
}  // namespace chandler::kube
