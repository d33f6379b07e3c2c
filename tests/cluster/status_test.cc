#include <thread>

#include "libs/common/base/files.h"
#include "libs/common/base/release.h"
#include "libs/common/json/documents.h"
#include "tests/support/base/paths.h"
#include "tests/support/base/process.h"
#include "tests/support/cluster/objects.h"
#include "tests/support/registry/registry.h"

namespace chandler::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

// Each test has a ClusterOperator of its own. Only "quiet" minds silence, so no other changes by itself.
constexpr std::string_view kStatusSettings = R"(
clusterOperators:
  - {name: results, reporters: &two [{name: A, silenceLimit: never}, {name: B, silenceLimit: never}]}
  - {name: repeats, reporters: *two}
  - {name: late, reporters: *two}
  - {name: direct, reporters: *two}
  - {name: racing, reporters: *two}
  - {name: related, reporters: *two, relatedObjects: [{resource: namespaces, name: z}]}
  - {name: forwarded, reporters: *two}
  - {name: watched, reporters: *two}
  - {name: outage, reporters: *two}
  - {name: slow, reporters: [{name: A, errorLimit: 2s, silenceLimit: never}]}
  - {name: quiet, reporters: [{name: A, silenceLimit: 2s}]}
)";

class StatusTest : public ClusterTest {
 protected:
  static std::string Flags() { return "--cluster-operators " + (ClusterDir() / "operators.yaml").string(); }

  static void SetUpTestSuite() {
    ASSERT_OK(WriteFile(ClusterDir() / "operators.yaml", kStatusSettings));
    Restart("status", Flags());
  }
  static void TearDownTestSuite() { Restart("status"); }

  // `fields` is the rest of a ReportRequest, in YAML's flow style.
  static absl::Status Report(std::string_view name, std::string_view fields) {
    const json::Value request =
        json::ParseDocument(fmt::format("{{cluster_operator: {}, {}}}", name, fields)).value();
    return CallRpc("status", "chandler.status.v1.StatusService/Report", json::Serialize(request)).status();
  }

  static absl::StatusOr<json::Value> GetStatus(std::string_view name) {
    return CallRpc("status", "chandler.status.v1.StatusService/GetStatus",
                   fmt::format(R"({{"cluster_operator": "{}"}})", name));
  }

  // Returns once the service has taken it up.
  static kube::Ref Create(const std::string& name) {
    EXPECT_OK(Apply(
        "apiVersion: config.openshift.io/v1\nkind: ClusterOperator\nspec: {}\nmetadata:\n  name: " + name));
    EXPECT_TRUE(AwaitCondition(ClusterOperatorRef(name), "Available", "False Uninitialized"));
    return ClusterOperatorRef(name);
  }
};

TEST_F(StatusTest, ChandlersOwnServicesMakeItAvailableAtItsVersion) {
  ASSERT_TRUE(AwaitCondition(ClusterOperatorRef("chandler"), "Available", "True AsExpected"));
  ASSERT_TRUE(AwaitCondition(ClusterOperatorRef("chandler"), "Progressing", "False AsExpected"));
  const absl::StatusOr<json::Value> status = GetStatus("");
  ASSERT_OK(status);
  EXPECT_EQ(json::Text(*status, "version"), ReleaseVersion());
  EXPECT_EQ(json::Items(*status, "conditions").size(), 4);
  const json::Array& reporters = json::Items(*status, "reporters");
  ASSERT_EQ(reporters.size(), 2);
  EXPECT_EQ(json::Text(json::Items(reporters[0], "conditions").at(0), "type"), "WatcherAvailable");
  EXPECT_EQ(json::Text(json::Items(reporters[1], "conditions").at(0), "type"), "ResolverAvailable");
  EXPECT_THAT(GetHttp("status", "/metrics").value().body, HasSubstr(R"(controller="cluster-operator")"));
}

TEST_F(StatusTest, AReportIsStoredAndAggregatedBeforeItIsAcknowledged) {
  const kube::Ref ref = Create("results");
  ASSERT_OK(Report("results", "reporter: A, result: RESULT_SUCCESS"));
  ASSERT_OK(Report("results", R"(reporter: B, result: RESULT_WAITING, message: "a \"b\": \u0085é😀")"));
  EXPECT_EQ(ConditionOf(GetObject(ref), "Progressing"),
            "True WaitingOnExternal: B: Waiting on a \"b\": \u0085é😀");
  EXPECT_THAT(json::Items(GetObject(ref), "status.versions"), IsEmpty());

  ASSERT_OK(
      Report("results", "reporter: B, result: RESULT_SUCCESS, upgrade_block: {reason: Old, message: m}"));
  EXPECT_EQ(ConditionOf(GetObject(ref), "Available"), "True AsExpected: results is available");
  EXPECT_EQ(ConditionOf(GetObject(ref), "Upgradeable"), "False B_Old: BUpgradeable: m");

  ASSERT_OK(Report("results", "reporter: B, result: RESULT_ERROR, message: boom"));
  EXPECT_EQ(ConditionOf(GetObject(ref), "BAvailable"), "True AsExpected: Success");
  EXPECT_THAT(ConditionOf(GetObject(ref), "Upgradeable"), StartsWith("True"));

  ASSERT_OK(Report("results", "reporter: A, result: RESULT_NON_RETRYABLE_ERROR, message: bad"));
  const json::Value object = GetObject(ref);
  EXPECT_EQ(ConditionOf(object, "Available"), "False NonRetryableError: A: terminal error: bad");
  EXPECT_THAT(ConditionOf(object, "Degraded"), StartsWith("True A_NonRetryableError::B_EphemeralError"));
  EXPECT_EQ(json::Text(json::Items(object, "status.versions").at(0), "version"), ReleaseVersion());
  std::vector<std::string_view> managers;
  for (const json::Value& entry : json::Items(object, "metadata.managedFields")) {
    managers.push_back(json::Text(entry, "manager"));
  }
  EXPECT_THAT(managers,
              testing::IsSupersetOf({"chandler.dev/A", "chandler.dev/B", "chandler.dev/aggregator"}));
}

TEST_F(StatusTest, AnUnchangedReportCostsNoRequestAndARestartNoWrite) {
  const kube::Ref ref = Create("repeats");
  ASSERT_OK(Report("repeats", "reporter: A, result: RESULT_SUCCESS"));
  const json::Value before = GetObject(ref);

  const AuditMark mark;
  for (int i = 0; i < 3; ++i) ASSERT_OK(Report("repeats", "reporter: A, result: RESULT_SUCCESS"));
  ASSERT_OK(GetStatus("repeats"));
  EXPECT_THAT(mark.Work(), Not(Contains(HasSubstr("repeats"))));

  Restart("status", Flags());
  ASSERT_TRUE(Eventually([] { return IsOk(Report("repeats", "reporter: A, result: RESULT_SUCCESS")); }));
  EXPECT_EQ(GetObject(ref), before);

  ASSERT_OK(Report("repeats", "reporter: B, result: RESULT_SUCCESS"));
  EXPECT_TRUE(Eventually([&] {
    const auto patches = std::ranges::count(mark.Work(), "status patch clusteroperators/status repeats");
    return testing::AssertionResult(patches == 2)
           << patches << " patches, not one for B and one for the whole";
  }));
}

TEST_F(StatusTest, BadRequestsAreRefusedWithTheirCause) {
  struct Case {
    std::string name, fields;
    absl::StatusCode code;
    std::string message;
  };
  using enum absl::StatusCode;
  const std::vector<Case> cases = {
      {"chandler", "result: RESULT_SUCCESS", kInvalidArgument, "reporter must be"},
      {"chandler", "reporter: Watcher", kInvalidArgument, "result must be"},
      {"chandler", "reporter: Watcher, result: 1, upgrade_block: {}", kInvalidArgument,
       "upgrade_block.reason"},
      {"chandler", "reporter: Stranger, result: 1", kNotFound, R"(has no reporter "Stranger")"},
      {"other", "reporter: A, result: 1", kNotFound, R"("other" is not configured)"},
  };
  for (const Case& c : cases) {
    const absl::Status refusal = Report(c.name, c.fields);
    EXPECT_EQ(refusal.code(), c.code) << c.fields;
    EXPECT_THAT(refusal, FailsWith(c.message));
  }
  EXPECT_EQ(GetStatus("other").status().code(), kNotFound);
}

TEST_F(StatusTest, TheObjectIsAwaitedAndNeverCreated) {
  const kube::Ref ref = ClusterOperatorRef("late");
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(Eventually([] {
      const absl::Status status = Report("late", "reporter: A, result: RESULT_SUCCESS");
      return testing::AssertionResult(absl::IsNotFound(status)) << status;
    }));
    EXPECT_TRUE(GetObject(ref).is_null());
    Create("late");
    ASSERT_OK(Report("late", "reporter: A, result: RESULT_SUCCESS"));
    EXPECT_THAT(ConditionOf(GetObject(ref), "AAvailable"), StartsWith("True"));
    ASSERT_OK(DeleteObject(ref));
  }
}

TEST_F(StatusTest, ConditionsWrittenDirectlyCountAndOthersAreKept) {
  const kube::Ref ref = Create("direct");
  ASSERT_OK(Patch(ref, R"(
status:
  versions: [{name: operand, version: "7"}]
  conditions:
    - {type: AAvailable, status: "True", lastTransitionTime: &then "2020-01-01T00:00:00Z"}
    - {type: AProgressing, status: "False", lastTransitionTime: *then}
    - {type: RetiredDegraded, status: "True", reason: Old, lastTransitionTime: *then}
    - {type: Degraded, status: "True", reason: Meddling, lastTransitionTime: *then}
)",
                  "status"));
  ASSERT_TRUE(AwaitCondition(ref, "Degraded", "False AsExpected"));
  ASSERT_OK(Report("direct", "reporter: B, result: RESULT_SUCCESS"));
  const json::Value object = GetObject(ref);
  EXPECT_THAT(ConditionOf(object, "Available"), StartsWith("True"));
  EXPECT_THAT(ConditionOf(object, "RetiredDegraded"), StartsWith("True"));
  EXPECT_EQ(json::Items(object, "status.versions").size(), 2);
}

TEST_F(StatusTest, ReportsThatRaceEachOtherAndAnEditAllLand) {
  const kube::Ref ref = Create("racing");
  const auto report = [&](const std::string& reporter) {
    for (int i = 0; i < 5; ++i) {
      EXPECT_OK(Patch(ref, fmt::format("metadata: {{labels: {{{}: v{}}}}}", reporter, i)));
      EXPECT_OK(Report("racing",
                       fmt::format("reporter: {}, result: RESULT_PROGRESSING, message: m{}", reporter, i)));
    }
  };
  std::thread other(report, "A");
  report("B");
  other.join();
  EXPECT_EQ(ConditionOf(GetObject(ref), "Progressing"), "True Progressing: A: m4; B: m4");
}

TEST_F(StatusTest, PublishesRelatedObjectsAndRecordsChangesAsEvents) {
  const kube::Ref ref = Create("related");
  ASSERT_OK(Report("related", "reporter: A, result: 1, related_objects: [{resource: nodes}]"));
  ASSERT_OK(Report("related", "reporter: B, result: 1"));
  EXPECT_EQ(json::Serialize(json::At(GetObject(ref), "status.relatedObjects")),
            R"([{"group":"","name":"z","resource":"namespaces"},{"group":"","name":"","resource":"nodes"}])");
  EXPECT_THAT(Report("related", "reporter: A, result: 1, related_objects: [{name: x}]"),
              FailsWith("needs a resource"));
  EXPECT_THAT(json::Serialize(GetObject(ClusterOperatorRef("chandler"))), HasSubstr("olmv1-system"));
  for (const std::string reason : {"OperatorStatusChanged", "OperatorVersionChanged"}) {
    EXPECT_TRUE(Eventually([&] {
      const kube::Query events = {
          {"", "v1", "Event"}, "default", "", "involvedObject.name=related,reason=" + reason};
      return testing::AssertionResult(!ListObjects(events).empty()) << reason;
    }));
  }
}

TEST_F(StatusTest, AReplicaThatDoesNotLeadPassesReportsOn) {
  const kube::Ref ref = Create("forwarded");
  Start("status-2");
  const auto report = [](std::string_view reporter) {
    return CallRpc(
               "status-2", "chandler.status.v1.StatusService/Report",
               fmt::format(R"({{"cluster_operator": "forwarded", "reporter": "{}", "result": 1}})", reporter))
        .status();
  };
  EXPECT_TRUE(Eventually([&] {
    const absl::Status sent = report("A");
    return testing::AssertionResult(sent.ok()) << sent;
  }));
  EXPECT_THAT(ConditionOf(GetObject(ref), "AAvailable"), StartsWith("True"));
  const absl::Status refusal = report("Stranger");
  EXPECT_TRUE(absl::IsNotFound(refusal)) << refusal;
  EXPECT_THAT(refusal, FailsWith("has no reporter"));
  EXPECT_THAT(GetHttp("status-2", "/metrics").value().body,
              HasSubstr(R"(leader_election_master_status{name="chandler-status"} 0)"));
  Kill("status-2");
}

TEST_F(StatusTest, TheStreamAndTheCommandFollowAChange) {
  const kube::Ref ref = Create("watched");
  const TempDir folder = TempDir::Create().value();
  constexpr char kFollow[] = R"sh(
    cd "$0"
    timeout 60 "$1" status --watch --kubeconfig "$2" >screen &
    timeout 60 "${@:3}" >stream 2>&1
    kill $!)sh";
  const std::string program = BuildDir() / "bin/chandler";
  std::vector<std::string> follow =
      GrpcurlCommand({"-d", R"({"cluster_operator": "watched"})", AddressOf("status"),
                      "chandler.status.v1.StatusService/WatchStatus"});
  follow.insert(follow.begin(), {"bash", "-c", kFollow, folder.path(), program, ClusterEnv("KUBECONFIG")});
  const std::jthread followers([&] { test::Run(follow); });
  const auto shows = [&](const char* file, const char* pattern) {
    return Eventually([&] {
      const std::string text = ReadFile(folder.path() / file).value_or("");
      return testing::AssertionResult(testing::Value(text, testing::ContainsRegex(pattern))) << text;
    });
  };
  EXPECT_TRUE(shows("screen", "watched +Unavailable +Uninitialized"));
  EXPECT_TRUE(shows("stream", "Uninitialized"));
  EXPECT_OK(Report("watched", "reporter: A, result: RESULT_NON_RETRYABLE_ERROR, message: boom"));
  EXPECT_TRUE(shows("screen", "watched +Unavailable +NonRetryableError +A: terminal error: boom"));
  EXPECT_TRUE(shows("stream", "A_NonRetryableError"));

  EXPECT_TRUE(AwaitCondition(ClusterOperatorRef("chandler"), "Available", "True"));
  const Finished once = test::Run({program, "status", "--kubeconfig", ClusterEnv("KUBECONFIG")});
  EXPECT_THAT(once.out, testing::ContainsRegex("ClusterOperator +watched .*ClusterOperator +chandler "))
      << once.err;
  EXPECT_OK(DeleteObject(ref));
  EXPECT_TRUE(shows("stream", "NotFound"));
}

TEST_F(StatusTest, AnErrorRipensWithNoFurtherEventAcrossARestart) {
  const kube::Ref ref = Create("slow");
  ASSERT_OK(Report("slow", "reporter: A, result: RESULT_ERROR, message: boom"));
  Restart("status", Flags());
  EXPECT_TRUE(AwaitCondition(ref, "Degraded", "True A_EphemeralError", "boom"));
}

TEST_F(StatusTest, SilenceDegradesEvenWhileTheWatcherIsDown) {
  const kube::Ref ref = Create("quiet");
  Kill("watcher");
  EXPECT_OK(Patch(ref, "metadata: {labels: {unseen: edit}}"));
  EXPECT_OK(Report("quiet", "reporter: A, result: RESULT_SUCCESS"));
  EXPECT_THAT(ConditionOf(GetObject(ref), "AAvailable"), StartsWith("True"));
  EXPECT_TRUE(AwaitCondition(ref, "Degraded", "True ReporterSilent", "no report for 2s"));
  EXPECT_OK(GetStatus("quiet"));
  Start("watcher");
  EXPECT_OK(DeleteObject(ref));
}

TEST_F(StatusTest, AReportThatCannotBeStoredIsNotAcknowledged) {
  const kube::Ref ref = Create("outage");
  Kill("kube-apiserver");
  EXPECT_EQ(Report("outage", "reporter: A, result: RESULT_SUCCESS").code(), absl::StatusCode::kUnavailable);
  Start("kube-apiserver");
  ASSERT_TRUE(Eventually([] { return IsOk(Report("outage", "reporter: A, result: RESULT_SUCCESS")); }));
  EXPECT_THAT(ConditionOf(GetObject(ref), "AAvailable"), StartsWith("True"));
  EXPECT_TRUE(AwaitCondition(ClusterOperatorRef("chandler"), "Progressing", "False AsExpected"));
}

}  // namespace
}  // namespace chandler::test
