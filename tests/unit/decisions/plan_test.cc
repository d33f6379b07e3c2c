#include "services/resolver/solve/plan.h"

#include <gmock/gmock.h>

#include "tests/unit/decisions/sample_dependencies.h"

namespace chandler::solve {
namespace {

using sample::Line;
using sample::Needs;
using sample::NeedsApi;
using sample::Provides;

// A member called after its package. Versions are major numbers, and 0 is none.
struct Sketch {
  std::string package;
  int installed = 0;
  int rolling_out = 0;
  std::string range;
  bool adds = false;
  bool leaving = false;
};

// Its members are oldest first.
class ToyCluster {
 public:
  explicit ToyCluster(const std::vector<Sketch>& sketches) {
    for (const Sketch& sketch : sketches) {
      const auto age = static_cast<int64_t>(members_.size());
      Member& member = members_.emplace_back(Member{fmt::format("X/{}{}", sketch.package, age),
                                                    absl::FromUnixSeconds(age),
                                                    {.package = sketch.package, .range = sketch.range},
                                                    Hold(sketch.package, sketch.installed),
                                                    Hold(sketch.package, sketch.rolling_out),
                                                    sketch.adds,
                                                    sketch.leaving});
      if (member.installed != nullptr)
        member.request.installed = {std::string(member.installed->bundle().name),
                                    fmt::format("{}.0.0", sketch.installed)};
    }
  }

  static const select::CatalogList& Catalogs() {
    static const select::CatalogList catalogs = sample::Main(
        Line("db", {Provides("Db"), Provides("Db"), Provides("Db")}) +
        Line("fork", {Provides("Db"), Provides("Db")}) + Line("convert", {"", Provides("Db")}) +
        Line("plain", {"", ""}) + Line("old", {Needs("db", "<3.0.0")}) +
        Line("oldest", {Needs("db", "<2.0.0")}) + Line("new", {Needs("db", ">=3.0.0")}) +
        Line("any", {NeedsApi("Db")}) + Line("top", {Needs("old")}) + Line("grows", {"", "", Needs("old")}) +
        Line("back", {"", Needs("db", "<2.0.0")}) + Line("ping", {Needs("pong", "<2.0.0")}) +
        Line("pong", {Needs("ping"), Needs("ping")}) + Line("tick", {Needs("tock")}) +
        Line("tock", {Needs("tick") + Needs("plain")}) + Line("fan", {Needs("ping")}) +
        Line("lost", {Needs("gone"), Needs("gone")}) + Line("cel", {sample::Constraint("{cel: {rule: x}}")}));
    return catalogs;
  }

  const Member& member(size_t index) const { return members_[index]; }

  std::vector<const Member*> Others(size_t index) const {
    std::vector<const Member*> others;
    for (const Member& one : members_) {
      if (&one != &members_[index]) others.push_back(&one);
    }
    return others;
  }

 private:
  static std::shared_ptr<const Held> Hold(const std::string& package, int major) {
    if (major == 0) return nullptr;
    const catalog::Bundle& bundle =
        Catalogs().catalogs().front().snapshot->Find(package)->bundles.rbegin()[major - 1];
    return Held::Parse(package, bundle.name, bundle.version->text, RecordProperties(bundle));
  }

  std::vector<Member> members_;
};

TEST(PlanTest, GivesATargetThatSuitsTheOtherMembersOrSaysWhyNot) {
  struct Case {
    std::string name;
    std::vector<Sketch> members;
    size_t self;
    int target;
    std::string reason;  // A part of the obstacle, or of what holds the target back.
    bool waits = false;
    std::string additions;
  };
  const std::vector<Case> cases = {
      {"no dependencies", {{"db", 1}, {"lost"}, {"unknown"}, {"plain"}}, 3, 2},
      {"met by what is installed", {{"db", 2}, {"old"}}, 1, 1},
      {"missing",
       {{"top"}},
       0,
       0,
       "Add an extension for package db (version 2.0.0 in channel stable of catalog main), package old"},
      {"added",
       {{.package = "top", .adds = true}},
       0,
       0,
       "Adding package db",
       true,
       "db.v2.0.0/stable old.v1.0.0/stable "},
      {"waits for a request",
       {{.package = "old", .adds = true}, {"db"}},
       0,
       0,
       "waits for X/db1 to install db 2.0.0",
       true},
      {"waits for a rollout", {{"new"}, {"db", 2, 3}}, 0, 0, "waits for X/db1", true},
      {"a rollout takes the need away", {{"old"}, {"db", 2, 3}}, 0, 0, "X/db1 has db 3.0.0"},
      {"a request rules the need out", {{"old"}, {"db", 0, 0, "3.x"}}, 0, 0, "X/db1 admits only db 3.0.0"},
      {"the provider is leaving",
       {{"old"}, {.package = "db", .installed = 2, .leaving = true}},
       0,
       0,
       "is being removed"},
      {"a first install suits who waits", {{"old"}, {"db"}}, 1, 2, "suits the needs of X/old0"},
      {"also indirectly", {{"top"}, {"db"}}, 1, 2, "X/top0"},
      {"and all of them", {{"old"}, {"oldest"}, {"db"}}, 2, 1, "X/old0 and X/oldest1"},
      {"or else the older", {{"old"}, {"new"}, {"db"}}, 2, 2, "X/old0."},
      {"it stays until they have theirs", {{"old"}, {"db", 2}}, 1, 2, "X/old0"},
      {"it suits a dependent that lost it", {{"old", 1}, {"db"}}, 1, 2, "it would break X/old0"},
      {"an upgrade spares a dependent", {{"old", 1}, {"db", 1}}, 1, 2, "old 1.0.0 needs package db <3.0.0"},
      {"also one that is rolling out", {{"oldest", 0, 1}, {"db", 1}}, 1, 1, "it would break X/oldest0"},
      {"a pin cannot break it", {{"old", 1}, {"db", 2, 0, "3.x"}}, 1, 0, "it would break X/old0"},
      {"a dependency is not downgraded", {{"db", 2}, {"back", 1, 0, "2.x"}}, 1, 0, "two versions of db"},
      {"and its dependent stays", {{"db", 2}, {"back", 1}}, 1, 1, "needs package db <2.0.0"},
      {"an upgrade takes what it can", {{"grows", 1}}, 0, 2, "Add an extension for"},
      {"unless it adds",
       {{.package = "grows", .installed = 1, .adds = true}},
       0,
       1,
       "Adding",
       true,
       "db.v2.0.0/stable old.v1.0.0/stable "},
      {"one package twice", {{"db"}, {"db"}}, 1, 0, "X/db0 is older and asks for db 3.0.0"},
      {"the older goes ahead", {{"db"}, {"db"}, {"fork"}}, 0, 3},
      {"the holder beats the older", {{"db"}, {"db", 1}}, 0, 0, "X/db1 has db 1.0.0"},
      {"one API twice",
       {{"db"}, {"fork"}},
       1,
       0,
       "X/db0 is older and asks for db 3.0.0, which also provides API Db"},
      {"an upgrade starts no clash",
       {{"convert", 1}, {"db", 1}},
       0,
       1,
       "X/db1 has db 1.0.0, which also provides"},
      {"an old clash blocks no upgrade", {{"db", 1}, {"fork", 1}}, 1, 2},
      {"nor anybody else",
       {{"db", 1}, {"fork", 1}, {"cel", 1}, {"lost", 1}, {"top"}, {"old"}},
       4,
       0,
       "waits for X/old5",
       true},
      {"installed and best", {{"cel", 1}, {"lost", 2}}, 1, 2},
      {"cel fails closed", {{"cel"}}, 0, 0, "cel rule"},
      {"a cycle starts", {{"ping"}, {"pong"}}, 0, 1},
      {"and closes", {{"ping", 0, 1}, {"pong"}}, 1, 1, "X/ping0"},
      {"half a cycle is added first",
       {{.package = "ping", .adds = true}},
       0,
       0,
       "Adding",
       true,
       "pong.v1.0.0/stable "},
      {"a cycle waits as one", {{"tick"}, {"tock"}, {"plain"}}, 0, 0, "waits for X/plain2", true},
      {"who needs a cycle is not in it", {{"fan"}, {"ping"}, {"pong"}}, 0, 0, "waits for X/ping1", true},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    const ToyCluster cluster(c.members);
    const Plan plan = PlanFor(cluster.member(c.self), cluster.Others(c.self), ToyCluster::Catalogs());
    EXPECT_EQ(plan.target == nullptr ? 0 : plan.target->version->numbers[0], c.target) << plan.obstacle;
    EXPECT_EQ(c.target == 0 ? plan.held_back : plan.obstacle, "");
    EXPECT_THAT(plan.obstacle + plan.held_back, testing::HasSubstr(c.reason));
    EXPECT_EQ((plan.obstacle + plan.held_back).empty(), c.reason.empty());
    EXPECT_EQ(plan.waits, c.waits);
    std::string additions;
    for (const Addition& one : plan.additions)
      additions += fmt::format("{}/{} ", one.bundle->name, one.channel);
    EXPECT_EQ(additions, c.additions);
  }
}

TEST(PlanTest, TakesDependenciesOnlyFromTheSelectedCatalogs) {
  const select::CatalogList catalogs({{.name = "mine", .snapshot = sample::Load(Line("app", {Needs("db")}))},
                                      {.name = "rest", .snapshot = sample::Load(Line("db", {""}))}});
  Member self{.key = "X/app", .request = {.package = "app"}, .adds_dependencies = true};
  EXPECT_EQ(PlanFor(self, {}, catalogs).additions.at(0).catalog->name, "rest");
  self.request.selector = selector::Selector::Parse(fmt::format("{}=mine", select::kCatalogNameLabel));
  EXPECT_THAT(PlanFor(self, {}, catalogs).obstacle, testing::HasSubstr("which no catalog offers"));
}

TEST(PlanTest, KnowsWhoNeedsAMember) {
  const auto leaving = [](const std::string& package) {
    return Sketch{.package = package, .installed = 1, .leaving = true};
  };
  struct Case {
    std::string name;
    std::vector<Sketch> members;  // The first is asked about.
    std::vector<std::string> dependents;
    bool needed;
  };
  const std::vector<Case> cases = {
      {"nobody", {{"db", 1}, {"plain", 1}, {"lost"}}, {}, false},
      {"installed and rolling out", {{"db", 1}, {"old", 1}, {"any", 0, 1}}, {"X/any2", "X/old1"}, true},
      {"another provider stays", {{"db", 1}, {"fork", 1}, {"any", 1}}, {}, false},
      {"the other provider leaves too", {leaving("db"), leaving("fork"), {"any", 1}}, {"X/any2"}, true},
      {"a leaving dependent goes first", {leaving("db"), leaving("old")}, {"X/old1"}, true},
      {"a cycle leaves", {leaving("ping"), leaving("pong")}, {}, false},
      {"half a cycle leaves", {leaving("ping"), {"pong", 1}}, {"X/pong1"}, true},
      {"a cycle is needed", {leaving("pong"), leaving("ping"), {"fan", 1}}, {"X/fan2"}, true},
      {"a request needs it indirectly", {{"db"}, {"top"}}, {}, true},
      {"an upgrade needs it", {{"db", 1}, {"grows", 1}}, {}, true},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    const ToyCluster cluster(c.members);
    EXPECT_EQ(DependentsOf(cluster.member(0), cluster.Others(0)), c.dependents);
    EXPECT_EQ(IsNeeded(cluster.member(0), cluster.Others(0), ToyCluster::Catalogs()), c.needed);
  }
}

TEST(HeldTest, ReadsWhatRevisionsRecordAndIgnoresWhatIsMalformed) {
  const auto snapshot =
      sample::Load(Line("a", {"{type: olm.maxOpenShiftVersion, value: 4.9}," + Provides("A") +
                              Needs("b", "1.x") + "{type: olm.deprecated}"}));
  const std::string recorded =
      R"([{"type":"olm.package","value":{"packageName":"a","version":"1.0.0"}},)"
      R"({"type":"olm.gvk","value":{"group":"x.io","kind":"A","version":"v1"}},)"
      R"({"type":"olm.package.required","value":{"packageName":"b","versionRange":"1.x"}},)"
      R"({"type":"olm.maxOpenShiftVersion","value":"4.9"}])";
  EXPECT_EQ(RecordProperties(snapshot->Find("a")->bundles.front()), recorded);
  const auto held = Held::Parse("a", "a.v1", "1.0.0", recorded);
  ASSERT_EQ(held->requirements().size(), 1);
  EXPECT_EQ(held->requirements().front().ToText(), "package b 1.x");
  for (const char* bad :
       {"", "{", "{}", R"([1, {"type": "olm.gvk"}, {"type": "olm.constraint", "value": 5}])"}) {
    const auto empty = Held::Parse("a", "a.v1", "?", bad);
    EXPECT_TRUE(empty->requirements().empty() && empty->bundle().provides.empty() && !empty->bundle().version)
        << bad;
  }
}

TEST(PlanTest, OnlyAnApprovedUpgradeIsTaken) {
  struct Case {
    std::string approved, range, target, unapproved;
  };
  for (const Case& c : std::vector<Case>{{"", "", "1.0.0", "3.0.0"},
                                         {"1.0.0", "", "1.0.0", "3.0.0"},
                                         {"2.0.0", "", "2.0.0", "3.0.0"},
                                         {"3.0.0", "", "3.0.0", ""},
                                         {"4.0.0", "", "1.0.0", "3.0.0"},
                                         {"", "2.0.0", "", "2.0.0"},
                                         {"", "1.0.0", "1.0.0", ""}}) {
    SCOPED_TRACE(c.approved + " " + c.range);
    Member self = ToyCluster({{"db", 1, 0, c.range}}).member(0);
    self.approved = c.approved;
    const Plan plan = PlanFor(self, {}, ToyCluster::Catalogs());
    EXPECT_EQ(plan.target == nullptr ? "" : plan.target->version->text, c.target);
    EXPECT_EQ(plan.unapproved == nullptr ? "" : plan.unapproved->version->text, c.unapproved);
    EXPECT_EQ(plan.obstacle, "");
  }
}

TEST(PlanTest, AnUnapprovedUpgradeAddsNoDependency) {
  Member self = ToyCluster({{.package = "grows", .installed = 2, .adds = true}}).member(0);
  self.approved = "";
  EXPECT_THAT(PlanFor(self, {}, ToyCluster::Catalogs()).additions, testing::IsEmpty());
  self.approved = "3.0.0";
  EXPECT_THAT(PlanFor(self, {}, ToyCluster::Catalogs()).additions, testing::SizeIs(2));
}

TEST(PlanTest, ARollbackMustSuitTheOthers) {
  const auto obstacle = [](const std::vector<Sketch>& sketches, int major) {
    const ToyCluster cluster(sketches);
    Member self = cluster.member(0);
    self.rolls_back = true;
    self.retained = ToyCluster({{sketches.front().package, major}}).member(0).installed;
    const Plan plan = PlanFor(self, cluster.Others(0), ToyCluster::Catalogs());
    EXPECT_EQ(plan.target, nullptr);
    return plan.obstacle;
  };
  EXPECT_EQ(obstacle({{"db", 3}, {"any", 1}}, 2), "");
  EXPECT_THAT(obstacle({{"db", 3}, {"new", 1}}, 2), testing::HasSubstr("it would break X/new1"));
  EXPECT_THAT(obstacle({{"back", 1}, {"db", 3}}, 2),
              testing::HasSubstr("which no installed extension provides"));
}

}  // namespace
}  // namespace chandler::solve
