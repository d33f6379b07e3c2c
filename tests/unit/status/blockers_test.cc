#include "services/status/controllers/blockers.h"

#include <random>

#include <gmock/gmock.h>

#include "services/status/aggregate/compatibility.h"

namespace chandler::status {
namespace {

std::string LimitedTo(std::string_view version) {
  return fmt::format(R"([{{"type": "olm.maxOpenShiftVersion", "value": "{}"}}])", version);
}

kube::ObjectPtr RevisionWith(const std::string& properties, int number, std::string_view state = "Active") {
  return std::make_shared<kube::Object>(kube::Object{
      .annotations = {{"olm.properties", properties}, {"olm.operatorframework.io/bundle-name", "bundle"}},
      .fields = fmt::format(R"({{"spec": {{"revision": {}, "lifecycleState": "{}"}}}})", number, state)});
}

TEST(BlockersTest, AnExtensionCountsByItsHighestRevisionThatIsNotArchived) {
  Blockers blockers("4.18.0");
  const auto blocks = [&](const std::vector<kube::ObjectPtr>& revisions) {
    blockers.PutExtension("a", revisions);
    return blockers.Finding() != aggregate::Compatible();
  };
  const std::string old = LimitedTo("4.18");
  EXPECT_TRUE(blocks({RevisionWith(old, 10), RevisionWith("[]", 9)}));
  EXPECT_FALSE(blocks({RevisionWith(old, 9), RevisionWith("[]", 10)}));
  EXPECT_TRUE(blocks({RevisionWith(old, 1), RevisionWith("[]", 2, "Archived")}));
  EXPECT_FALSE(blocks({RevisionWith(old, 1, "Archived")}));
}

TEST(BlockersTest, AfterEachChangeTheFindingIsThatOfAWholeCheck) {
  const std::vector<std::string> lists = {"[]", LimitedTo("4.17"), LimitedTo("4.18"), LimitedTo("4.19"), "["};
  std::mt19937 random(1);
  Blockers blockers("4.18.0");
  TextMap csv_properties;
  TextMap extension_properties;
  for (int step = 0; step < 500; ++step) {
    const std::string name = fmt::format("n{}", random() % 3);
    const std::string& list = lists[random() % lists.size()];
    if (const unsigned action = random() % 4; action == 0) {
      csv_properties[name] = fmt::format(R"({{"properties": {}}})", list);
      blockers.PutCsv(name, std::make_shared<kube::Object>(kube::Object{
                                .annotations = {{"operatorframework.io/properties", csv_properties[name]}}}));
    } else if (action == 1) {
      csv_properties.erase(name);
      blockers.PutCsv(name, nullptr);
    } else if (action == 2) {
      extension_properties[name] = list;
      blockers.PutExtension(name, std::vector{RevisionWith(list, step)});
    } else {
      extension_properties.erase(name);
      blockers.PutExtension(name, {});
    }
    std::vector<aggregate::InstalledCsv> csvs;
    for (const auto& [csv, properties] : csv_properties) csvs.push_back({csv, properties});
    std::vector<aggregate::InstalledExtension> extensions;
    for (const auto& [extension, properties] : extension_properties)
      extensions.push_back({extension, "bundle", properties});
    ASSERT_EQ(blockers.Finding(), aggregate::CheckCompatibility("4.18.0", csvs, extensions)) << step;
  }
}

}  // namespace
}  // namespace chandler::status
