#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "libs/common/base/text.h"
#include "services/resolver/version/catalog_range.h"
#include "services/resolver/version/range.h"
#include "tests/support/base/matchers.h"

namespace chandler::version {
namespace {

struct RangeCase {
  std::string range, inside, outside;  // Versions are separated by spaces.
};

template <typename Dialect>
void CheckRanges(const std::vector<RangeCase>& cases, const std::vector<std::string>& malformed) {
  for (const RangeCase& c : cases) {
    SCOPED_TRACE(c.range);
    const absl::StatusOr<Dialect> range = Dialect::Parse(c.range);
    ASSERT_OK(range);
    for (const std::string* versions : {&c.inside, &c.outside}) {
      for (const std::string_view text : Split(*versions, ' ')) {
        if (text.empty()) continue;
        EXPECT_EQ(range->Contains(ParseWithRelease(text).value()), versions == &c.inside) << text;
      }
    }
  }
  for (const std::string& text : malformed) EXPECT_FALSE(Dialect::Parse(text).ok()) << text;
}

TEST(VersionTest, OrdersByPrecedenceAndThenByRelease) {
  const std::vector<std::string_view> ascending = {
      "1.0.0-2",   "1.0.0-10", "1.0.0-a",   "1.0.0-a.1", "1.0.0",  "1.0.0+2",
      "1.0.0+2.1", "1.0.0+10", "1.0.0+el9", "1.0.1-0",   "1.10.0", "18446744073709551615.0.0"};
  for (size_t i = 0; i < ascending.size(); ++i) {
    for (size_t j = 0; j < ascending.size(); ++j) {
      EXPECT_TRUE((ParseWithRelease(ascending[i]).value() <=> ParseWithRelease(ascending[j]).value()) ==
                  (i <=> j))
          << ascending[i] << " against " << ascending[j];
    }
  }
}

TEST(VersionTest, BuildMetadataIsTheReleaseUnlessOneIsGiven) {
  using Reported = std::pair<std::string_view, std::optional<std::string_view>>;
  const auto report = [](std::string_view text, std::optional<std::string_view> release) {
    const Version version = ParseWithRelease(text, release).value();
    return Reported(version.text, version.release);
  };
  EXPECT_EQ(report("1.0.0+2", std::nullopt), Reported("1.0.0", "2"));
  EXPECT_EQ(report("1.0.0+01", std::nullopt), Reported("1.0.0+01", std::nullopt));
  EXPECT_EQ(report("1.0.0+2", "3"), Reported("1.0.0+2", "3"));
  EXPECT_EQ(report("1.0.0+2", ""), Reported("1.0.0+2", ""));
  EXPECT_THAT(ParseWithRelease("1.0.0", "abcdefghijklmnopqrstu"), test::FailsWith("is not a release"));
}

TEST(VersionTest, RefusesAllButStrictSemver) {
  for (const std::string_view text :
       {"", "1.2", "1.2.", "1.2.3.4", "v1.2.3", "01.2.3", "1.2.3-", "1.2.3-01", "1.2.3-a..b", "1.2.3+",
        "1.2.3+a+b", " 1.2.3", "18446744073709551616.0.0"}) {
    EXPECT_THAT(Parse(text), test::FailsWith("is not a semantic version")) << text;
  }
}

TEST(RangeTest, ReadsWhatUsersWrite) {
  std::string many = "1";
  for (size_t i = 0; i < Range::kMaxGroups; ++i) many += "||1";
  CheckRanges<Range>({{"1.2", "1.2.0 1.2.9+3", "1.1.9 1.3.0 1.2.1-rc.1"},
                      {"*", "0.0.0 9.0.0", "1.0.0-rc.1"},
                      {">1.2, <= v2 != 1.5.X", "1.3.0 2.9.9", "1.2.9 1.5.1 3.0.0"},
                      {"~1.2.3 || ^0.2.3 || ^0.0.3", "1.2.9 0.2.9 0.0.3", "1.2.2 1.3.0 0.3.0 0.0.4"},
                      {">=1.0.0-0 <2.0.0", "1.0.0-a 2.0.0-rc.1", "2.0.0"},
                      {"5||1 - 2.1", "5.1.0 1.0.0 2.1.9", "2.2.0"},
                      {"1.0.0+2", "1.0.0+2", "1.0.0 1.0.0+3"},
                      {">=1.0.0+2", "1.0.0 1.0.0+1", "0.9.0"}},
                     {"", " ", ">>1", "1,", ",1", "1 ||", ">=1<2", "1.2.3.4", "1.", "1x", "1.0.0-01",
                      ">1 - 2", many, "1" + std::string(Range::kMaxBytes, ' ')});
}

TEST(CatalogRangeTest, KeepsTheOdditiesThatCatalogsRelyOn) {
  CheckRanges<CatalogRange>({{">= 1.0.0 <2.0.0", "1.0.0+3 1.5.0-rc.1 2.0.0-rc.1", "1.0.0-rc.1 2.0.0"},
                             {"1.2.x || >2.x", "1.2.7 3.0.0", "1.3.0 2.9.0"},
                             {"1.x.x", "1.0.9", "1.1.0"},
                             {"!=1.2.x", "", "1.1.0 1.2.0 1.3.0"},
                             {"^1.x", "1.0.0", "1.0.1"},
                             {">=1.0.0-next - !1.1.0", "1.0.0", "1.1.0 1.0.0-a"}},
                            {"", "1.2", "v1.2.3", "~1.2.3", ">=1.0.0, <2.0.0", ">1.0.0-next", "|| 1.0.0",
                             "1.0.0 ||", "1.0.0 || || 2.0.0"});
}

RC_GTEST_PROP(RangeTest, BothDialectsAgreeWithPlainComparison, ()) {
  const auto any_version = [] {
    const auto number = rc::gen::resize(100, rc::gen::inRange(0, 3));
    return fmt::format("{}.{}.{}", *number, *number, *number);
  };
  const std::string low = any_version(), high = any_version(), pinned = any_version(), tried = any_version();
  const std::string text = fmt::format(">{} <={} || {}", low, high, pinned);
  const bool want = (tried > low && tried <= high) || tried == pinned;
  RC_ASSERT(Range::Parse(text).value().Contains(Parse(tried).value()) == want);
  RC_ASSERT(CatalogRange::Parse(text).value().Contains(Parse(tried).value()) == want);
}

}  // namespace
}  // namespace chandler::version
