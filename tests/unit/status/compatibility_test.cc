#include "services/status/aggregate/compatibility.h"

#include "tests/support/base/matchers.h"

namespace chandler::aggregate {
namespace {

std::string MaxVersion(std::string_view value) {
  return fmt::format(
      R"([{{"type": "x", "value": ["a \" 1\\", -1e3]}}, {{"type": "olm.maxOpenShiftVersion", "value": {}}}])",
      value);
}

std::string ForCsv(std::string_view list) { return fmt::format(R"({{"properties": {}}})", list); }

TEST(CompatibilityTest, CsvsAndExtensionsBlockFromTheirLastVersionOn) {
  enum Answer { kPermits, kBlocks, kInvalid };
  struct Case {
    std::string cluster, properties;
    Answer answer;
  };
  const std::vector<Case> cases = {
      {"4.18.3", "[]", kPermits},
      {"4.17.9", MaxVersion(R"("4.18")"), kPermits},
      {"4.18.0-rc.1", MaxVersion(R"("4.18")"), kBlocks},
      {"4.19.0", MaxVersion(R"("v4.18")"), kBlocks},
      {"4.17.0", MaxVersion(R"("4.18.0")"), kPermits},
      {"4.0.0", MaxVersion("4"), kBlocks},
      {"4.9.0", MaxVersion("4.10"), kPermits},
      {"4.9.0", MaxVersion("4.1"), kBlocks},
      {"4.22.0", MaxVersion("4.23"), kPermits},
      {"4.22.0", MaxVersion("5.0"), kPermits},
      {"4.23.0", MaxVersion("5.0"), kBlocks},
      {"5.0.0", MaxVersion("4.23"), kBlocks},
      {"4.23.0", MaxVersion("5.1"), kPermits},
      {"4.1.0", MaxVersion(R"("")"), kInvalid},
      {"4.1.0", MaxVersion(R"("4.18.1")"), kInvalid},
      {"4.1.0", MaxVersion(R"("4.18.0-rc")"), kInvalid},
      {"4.1.0", MaxVersion("null"), kInvalid},
      {"4.1.0", MaxVersion(R"(4.18}, {"type": "olm.maxOpenShiftVersion", "value": 4.19)"), kInvalid},
      {"4.1.0", "[", kInvalid},
      {"4.1.0", "7", kInvalid},
  };
  const std::string blocked = "IncompatibleOperatorsInstalled";
  for (const Case& c : cases) {
    SCOPED_TRACE(c.cluster + " " + c.properties);
    const std::string wrapped = ForCsv(c.properties);
    const auto of_csv = CheckCompatibility(c.cluster, std::vector<InstalledCsv>{{"ns/a", wrapped}}, {});
    EXPECT_EQ(of_csv.reason, c.answer == kPermits ? "AsExpected" : blocked);
    const auto of_extension =
        CheckCompatibility(c.cluster, {}, std::vector<InstalledExtension>{{"a", "a.v1", c.properties}});
    const std::string reasons[] = {"AsExpected", blocked, "FailureGettingExtensionMetadata"};
    EXPECT_EQ(of_extension.reason, reasons[c.answer]);
    EXPECT_EQ(of_extension.status == conditions::Truth::kTrue, c.answer == kPermits);
  }
  EXPECT_EQ(CheckCompatibility("", {}, {}).reason, "ErrorCheckingOperatorCompatibility");
}

TEST(CompatibilityTest, TheMessageNamesTheNextVersionAndSortsItsLines) {
  const std::string old = MaxVersion("4.10");
  const std::string bad = MaxVersion(R"("x")");
  const std::string old_csv = ForCsv(old);
  const std::string bad_csv = ForCsv(bad);
  const std::vector<InstalledCsv> csvs = {
      {"ns/b", old_csv}, {"ns/z", bad_csv}, {"ns/a", old_csv}, {"ns/c", ""}};
  const std::vector<InstalledExtension> extensions = {
      {"b", "b.v1", old}, {"c", "c.v1", bad}, {"a", "a.v1", old}};
  EXPECT_EQ(CheckCompatibility("4.18.2", csvs, extensions).message,
            R"(ClusterServiceVersions blocking minor version upgrades to 4.19:
- ns/z has invalid olm.maxOpenShiftVersion properties: olm.maxOpenShiftVersion "x" is not MAJOR.MINOR
- maximum supported OCP version for ns/a is 4.10
- maximum supported OCP version for ns/b is 4.10
Found ClusterExtensions that require upgrades prior to upgrading cluster to version 4.19: )"
            R"(bundle "a.v1" for ClusterExtension "a",bundle "b.v1" for ClusterExtension "b".
 Additionally the following errors were encountered while getting extension metadata: )"
            R"(bundle "c.v1" for ClusterExtension "c": olm.maxOpenShiftVersion "x" is not MAJOR.MINOR)");
  EXPECT_THAT(CheckCompatibility("4.22.0", csvs, {}).message,
              testing::HasSubstr("to 4.23 or major version upgrades to 5.0:"));
  EXPECT_THAT(CheckCompatibility("4.23.0", csvs, {}).message, testing::HasSubstr("upgrades to 5.1:"));
}

}  // namespace
}  // namespace chandler::aggregate
