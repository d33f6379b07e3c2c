#include "services/status/aggregate/aggregate.h"

#include <rapidcheck.h>

#include "services/status/aggregate/report.h"
#include "tests/support/base/matchers.h"

namespace chandler::aggregate {
namespace {

using absl::Minutes;
using absl::Seconds;
using conditions::Truth;
using reporter::Result;

// A ClusterOperator with the reporters A and B, on a clock that the test moves.
class AggregateTest : public testing::Test {
 protected:
  void Store(const Stored& part) {
    for (const conditions::Condition& condition : part.conditions) {
      std::erase_if(stored.conditions, [&](const auto& old) { return old.type == condition.type; });
      stored.conditions.push_back(condition);
    }
    if (!part.versions.empty()) stored.versions = part.versions;
  }

  void Report(const std::string& name, const reporter::Health& health, const std::string& version = "") {
    Store(ConditionsOfReport(name, health, stored, now));
    hearing.last[name] = {.time = now, .version = version};
    Settle();
  }

  void BothSucceed() {
    Report("A", {});
    Report("B", {});
  }

  Verdict Settle() {
    Verdict verdict = Aggregate(settings, stored, now, listening ? &hearing : nullptr);
    Store(verdict.status);
    return verdict;
  }

  std::string Shown(std::string_view type) {
    Settle();
    const conditions::Condition* c = conditions::Find(stored.conditions, type);
    return c == nullptr ? "absent" : fmt::format("{}|{}|{}", ToText(c->status), c->reason, c->message);
  }

  absl::Time Since(std::string_view type) {
    return *conditions::Find(stored.conditions, type)->last_transition;
  }
  bool IsDegraded() { return Shown("Degraded").starts_with("True"); }

  const absl::Time start = absl::FromUnixSeconds(1'800'000'000);
  absl::Time now = start;
  Settings settings = {
      .reporters = {{"A"}, {"B"}}, .version = "2.0", .available_message = "up", .unsupported_message = "n/a"};
  Stored stored;
  Hearing hearing = {.since = start};
  bool listening = false;
};

TEST_F(AggregateTest, IsUnavailableUntilEveryReporterHasSucceeded) {
  EXPECT_EQ(Shown("Available"), "False|Uninitialized|A: initializing; B: initializing");
  EXPECT_EQ(Shown("Degraded"), "False|AsExpected|");
  EXPECT_EQ(Shown("Upgradeable"), "True|AsExpected|");
  Report("A", {Result::kWaiting, "X"});
  Report("B", {});
  EXPECT_EQ(Shown("Available"), "False|Uninitialized|A: initializing");
  EXPECT_EQ(Shown("Progressing"), "True|WaitingOnExternal|A: Waiting on X");
  EXPECT_EQ(stored.OperatorVersion(), "");
  Report("A", {});
  EXPECT_EQ(Shown("Available"), "True|AsExpected|up");
  EXPECT_EQ(Shown("Progressing"), "False|AsExpected|");
  EXPECT_EQ(Shown("Degraded"), "False|AsExpected|All is well");
  EXPECT_EQ(stored.OperatorVersion(), "2.0");
}

TEST_F(AggregateTest, EachResultSetsItsConditionsAndCarriesTheRest) {
  struct Case {
    reporter::Health health;
    std::string available, progressing, degraded;
  };
  const std::string up = "True|AsExpected|Success";
  const std::string well = "False|AsExpected|";
  const std::string terminal = "|NonRetryableError|terminal error: x";
  const std::vector<Case> cases = {
      {{Result::kSuccess, "ignored"}, up, "False|AsExpected|Success", well},
      {{Result::kProgressing, "x"}, up, "True|Progressing|x", well},
      {{Result::kWaiting, "x"}, up, "True|WaitingOnExternal|Waiting on x", well},
      {{Result::kError, "x"}, up, "True|EphemeralError|x", "True|EphemeralError|x"},
      {{Result::kNonRetryableError, "x"}, "False" + terminal, "False" + terminal, "True" + terminal},
      {{Result::kNonRetryableError, "terminal error: x"},
       "False" + terminal,
       "False" + terminal,
       "True" + terminal},
  };
  for (const Case& c : cases) {
    BothSucceed();
    Report("A", c.health);
    EXPECT_EQ(Shown("AAvailable"), c.available);
    EXPECT_EQ(Shown("AProgressing"), c.progressing);
    EXPECT_EQ(Shown("ADegraded"), c.degraded);
  }
}

TEST_F(AggregateTest, ALongMessageIsCutBetweenCharacters) {
  Report("A", {Result::kError, std::string(kMaxReportMessageBytes - 1, 'x') + "é"});
  EXPECT_EQ(stored.Find("A", "Degraded")->message, std::string(kMaxReportMessageBytes - 1, 'x'));
}

TEST_F(AggregateTest, AnUnrecognisedReasonOnABadConditionReadsAsAnError) {
  BothSucceed();
  Store({.conditions = {{.type = "BAvailable", .status = Truth::kFalse, .reason = "Odd", .message = "m"}}});
  EXPECT_EQ(Shown("Available"), "False|EphemeralError|B: m");
}

TEST_F(AggregateTest, ANewReporterShowsAsProgressingWithoutEndingAvailability) {
  BothSucceed();
  settings.reporters.push_back({"C"});
  EXPECT_EQ(Shown("Available"), "True|AsExpected|up");
  EXPECT_EQ(Shown("Progressing"), "True|Uninitialized|C: initializing");
}

TEST_F(AggregateTest, AnErrorDegradesAfterTwoMinutesHoweverItsTextVaries) {
  BothSucceed();
  Report("A", {Result::kError, "one"});
  now += Minutes(2);
  Report("A", {Result::kError, "two"});
  EXPECT_EQ(Since("ADegraded"), start);
  EXPECT_EQ(Shown("Degraded"), "False|AsExpected|ADegraded: two");
  now = Settle().recheck;
  EXPECT_EQ(now, start + Minutes(2) + absl::Nanoseconds(1));
  EXPECT_EQ(Shown("Degraded"), "True|A_EphemeralError|ADegraded: two");
  EXPECT_EQ(Shown("Available"), "True|AsExpected|up");
  EXPECT_EQ(Since("Available"), start);
  Report("A", {});
  EXPECT_FALSE(IsDegraded());
  EXPECT_EQ(Settle().recheck, absl::InfiniteFuture());
}

TEST_F(AggregateTest, AReportersOwnLimitOutlastsAShortFaultButNotALongOne) {
  settings.reporters[0].patience.error = Minutes(10);
  Report("A", {Result::kError, "x"});
  now += Minutes(3);
  EXPECT_FALSE(IsDegraded());
  Report("A", {});
  Report("A", {Result::kError, "x"});
  now += Minutes(10);
  EXPECT_FALSE(IsDegraded());
  now += Seconds(1);
  EXPECT_TRUE(IsDegraded());
}

TEST_F(AggregateTest, OneRipeFaultShowsEveryFaultSortedAndWithoutRepeatedLines) {
  settings.reporters = {{"B"}, {"A"}};
  Report("A", {Result::kError, "x\ny\nx"});
  Report("B", {Result::kNonRetryableError, "z"});
  EXPECT_EQ(
      Shown("Degraded"),
      "True|A_EphemeralError::B_NonRetryableError|ADegraded: x\nADegraded: y\nBDegraded: terminal error: z");
}

TEST_F(AggregateTest, TwentyMinutesOfUnbrokenProgressingDegrade) {
  BothSucceed();
  Report("A", {Result::kProgressing, "x"});
  now += Minutes(20);
  Report("A", {Result::kWaiting, "y"});
  EXPECT_FALSE(IsDegraded());
  now = Settle().recheck;
  EXPECT_EQ(Shown("Degraded"), "True|A_WaitingOnExternal|AProgressing: Waiting on y");
}

TEST_F(AggregateTest, DegradedIsNeverUnknownButUpgradeableMayBe) {
  Store({.conditions = {{.type = "ADegraded", .last_transition = start - Minutes(3)},
                        {.type = "AUpgradeable"}}});
  EXPECT_EQ(Shown("Degraded"), "True|A|");
  EXPECT_EQ(Shown("Upgradeable"), "Unknown|A|");
}

TEST_F(AggregateTest, AReporterThatIsNoLongerListedNoLongerCounts) {
  Report("B", {Result::kNonRetryableError, "x"});
  EXPECT_TRUE(IsDegraded());
  settings.reporters.pop_back();
  EXPECT_FALSE(IsDegraded());
}

TEST_F(AggregateTest, ARetiredConditionNoLongerCountsThoughItsReporterDoes) {
  Report("B", {Result::kNonRetryableError, "x", {{"TooOld", "m"}}});
  settings.retired_conditions = {"BDegraded", "BUpgradeable"};
  EXPECT_FALSE(IsDegraded());
  EXPECT_EQ(Shown("Upgradeable"), "True|AsExpected|");
  EXPECT_THAT(Shown("Available"), testing::StartsWith("False|NonRetryableError"));
}

TEST_F(AggregateTest, RelatedObjectsAreTheConfiguredThenTheReportedAndSurviveARestart) {
  listening = true;
  const RelatedObject own = {.resource = "namespaces", .name = "z"};
  const RelatedObject kind = {.group = "a.io", .resource = "things"};
  const RelatedObject inner = {.ns = "n", .resource = "pods"};
  settings.related_objects = {own};
  hearing.last["A"].related_objects = {inner, own, kind};
  hearing.last["B"].related_objects = {kind};
  stored.related_objects = Settle().status.related_objects;
  EXPECT_EQ(stored.related_objects, (std::vector{own, kind, inner}));
  hearing = {.since = now};
  hearing.last["B"].related_objects = {kind};
  EXPECT_EQ(Settle().status.related_objects, stored.related_objects);
  hearing.last["A"] = {};
  EXPECT_EQ(Settle().status.related_objects, (std::vector{own, kind}));
}

TEST_F(AggregateTest, OnlyAChangeOfStatusIsNews) {
  BothSucceed();
  const Stored before = stored;
  Report("A", {Result::kError, "one"});
  EXPECT_EQ(StatusChanges(before, stored), R"(Progressing is True (EphemeralError) "A: one")");
  const Stored failing = stored;
  Report("A", {Result::kError, "two"});
  EXPECT_EQ(StatusChanges(failing, stored), "");
}

TEST_F(AggregateTest, AnUpgradeBlockActsAndLiftsAtOnce) {
  Report("B", {.upgrade_block = {{"TooOld", "upgrade b first"}}});
  EXPECT_EQ(Shown("Upgradeable"), "False|B_TooOld|BUpgradeable: upgrade b first");
  Report("B", {});
  EXPECT_EQ(Shown("Upgradeable"), "True|AsExpected|All is well");
}

TEST_F(AggregateTest, FiveSilentMinutesDegradeAndANewLeaderCountsAfresh) {
  listening = true;
  BothSucceed();
  now += Minutes(5);
  Report("A", {});
  EXPECT_FALSE(IsDegraded());
  now = Settle().recheck;
  EXPECT_EQ(Shown("Degraded"), "True|ReporterSilent|BDegraded: no report for 5m");
  hearing = {.since = now};
  EXPECT_FALSE(IsDegraded());
  now += Minutes(6);
  EXPECT_EQ(Shown("Degraded"),
            "True|ReporterSilent|ADegraded: no report for 5m\nBDegraded: no report for 5m");
}

TEST_F(AggregateTest, OneThatWritesItsOwnConditionsIsNeverSilent) {
  listening = true;
  settings.reporters = {{"A", {.silence = absl::InfiniteDuration()}}};
  Store(ConditionsOfReport("A", {}, stored, now));
  now += absl::Hours(1);
  EXPECT_FALSE(IsDegraded());
  EXPECT_EQ(stored.OperatorVersion(), "2.0");
}

TEST_F(AggregateTest, TheVersionMovesOnlyWhenEveryReporterHasSucceededOnTheNewRelease) {
  listening = true;
  stored.versions = {{"operand", "7"}};
  BothSucceed();
  settings.version = "3.0";
  hearing = {.since = now};
  const std::string upgrading = "True|UpgradeInProgress|Progressing towards operator version 3.0";
  EXPECT_EQ(Shown("Progressing"), upgrading);
  Report("A", {}, "3.0");
  Report("B", {}, "2.0");
  EXPECT_EQ(Shown("Progressing"), upgrading);
  EXPECT_EQ(Settle().status.versions, (std::vector<Version>{{"operand", "7"}, {"operator", "2.0"}}));
  Report("B", {}, "3.0");
  EXPECT_EQ(Shown("Progressing"), "False|AsExpected|");
  EXPECT_EQ(stored.versions, (std::vector<Version>{{"operand", "7"}, {"operator", "3.0"}}));
}

TEST_F(AggregateTest, AnUnsupportedPlatformIsWellWhateverIsReported) {
  settings.unsupported_platform = true;
  Report("A", {Result::kNonRetryableError, "x"});
  EXPECT_EQ(Shown("Available"), "True|AsExpected|n/a");
  EXPECT_EQ(Shown("Degraded"), "False|AsExpected|");
  EXPECT_EQ(stored.OperatorVersion(), "2.0");
}

TEST_F(AggregateTest, NothingChangesBeforeTheMomentOfRecheck) {
  listening = true;
  EXPECT_TRUE(rc::check([&] {
    stored = {};
    hearing = {.since = now};
    for (int steps = *rc::gen::inRange(1, 12); steps > 0; --steps) {
      now += Seconds(*rc::gen::inRange(0, 600));
      const std::string name = *rc::gen::element("A", "B");
      const reporter::Health health = {static_cast<Result>(*rc::gen::inRange(0, 5)), "m"};
      Report(name, health);
      RC_ASSERT(stored.Holds(ConditionsOfReport(name, health, stored, now + Seconds(30))));
      const absl::Time recheck = Settle().recheck;
      RC_ASSERT(recheck > now);
      RC_ASSERT(stored.Holds(Aggregate(settings, stored, recheck - absl::Nanoseconds(1), &hearing).status));
    }
  }));
}

}  // namespace
}  // namespace chandler::aggregate
