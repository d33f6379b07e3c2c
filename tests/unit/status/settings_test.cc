#include "services/status/aggregate/settings.h"

#include "libs/common/base/release.h"
#include "tests/support/base/matchers.h"

namespace chandler::aggregate {
namespace {

TEST(SettingsTest, AnEmptyFileGivesChandlersOwnClusterOperator) {
  const auto all = ParseSettings("# nothing\r\n");
  ASSERT_OK(all);
  ASSERT_EQ(all->size(), 1);
  EXPECT_EQ(all->front().name, "chandler");
  EXPECT_EQ(all->front().version, ReleaseVersion());
  EXPECT_THAT(all->front().reporters,
              testing::ElementsAre(testing::Field(&ReporterSettings::name, "Watcher"),
                                   testing::Field(&ReporterSettings::name, "Resolver")));
}

TEST(SettingsTest, ReadsEveryFieldAndLetsAFileReplaceTheDefault) {
  const auto all = ParseSettings(R"(
clusterOperators:
  - name: chandler
    version: "4.20"
    availableMessage: up
    unsupportedPlatform: true
    unsupportedMessage: n/a
    retiredConditions: [BDegraded]
    relatedObjects: [{group: g, resource: r, namespace: s, name: t}]
    reporters: [A, {name: B, errorLimit: 10m, progressingLimit: 1h30m, silenceLimit: never}]
)");
  ASSERT_OK(all);
  ASSERT_EQ(all->size(), 1);
  const Settings& settings = all->front();
  EXPECT_EQ(settings.version, "4.20");
  EXPECT_EQ(settings.available_message, "up");
  EXPECT_TRUE(settings.unsupported_platform);
  EXPECT_EQ(settings.unsupported_message, "n/a");
  EXPECT_THAT(settings.retired_conditions, testing::ElementsAre("BDegraded"));
  EXPECT_THAT(settings.related_objects, testing::ElementsAre(RelatedObject{"s", "g", "r", "t"}));
  ASSERT_EQ(settings.reporters.size(), 2);
  EXPECT_EQ(settings.reporters[0].patience.error, absl::Minutes(2));
  EXPECT_EQ(settings.reporters[1].patience.error, absl::Minutes(10));
  EXPECT_EQ(settings.reporters[1].patience.progressing, absl::Minutes(90));
  EXPECT_EQ(settings.reporters[1].patience.silence, absl::InfiniteDuration());
}

TEST(SettingsTest, AMistakeIsRefusedWithItsPlace) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"x", "clusterOperators[0]: it must be a mapping"},
      {"{name: A_b, reporters: [A]}", "name must be a DNS subdomain"},
      {"{name: a, retiredConditions: [Degraded]}", "retiredConditions must be types such as"},
      {"{name: a, relatedObjects: [{name: b}]}", "relatedObjects[0]: resource must be given"},
      {"{name: a, reporters: [InstalledOLMOperators]}", "does not use itself"},
      {"{name: a}", "reporters must be a list of at least one"},
      {"{name: a, reporter: [A]}", R"(unknown field "reporter")"},
      {"{name: a, reporters: [A], version: 4.20}", "version must be of type string"},
      {"{name: a, reporters: [A]}, {name: a, reporters: [A]}", "clusterOperators[1]: name must be unique"},
      {"{name: a, reporters: [A, A]}", "clusterOperators[0]: reporters[1]: name must be unique"},
      {"{name: a, reporters: ['']}", "name must be one CamelCase word"},
      {"{name: a, reporters: [{name: A, errorLimit: soon}]}", "errorLimit must be a duration"},
      {"{name: a, reporters: [{name: A, silenceLimit: -1s}]}", "silenceLimit must be a duration"},
  };
  for (const auto& [entries, error] : cases) {
    EXPECT_THAT(ParseSettings(fmt::format("clusterOperators: [{}]", entries)), test::FailsWith(error));
  }
}

}  // namespace
}  // namespace chandler::aggregate
