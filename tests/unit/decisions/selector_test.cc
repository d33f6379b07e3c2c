#include "libs/common/selector/selector.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "libs/common/json/documents.h"
#include "tests/support/base/matchers.h"

namespace chandler::selector {
namespace {

absl::StatusOr<Selector> FromYaml(std::string_view yaml) {
  return Selector::FromJson(json::ParseDocument(yaml).value());
}

TEST(SelectorTest, MatchesAsKubernetesDoes) {
  const TextMap labels = {{"app", "db"}, {"example.com/size", "10"}, {"empty", ""}};
  for (const std::string_view text :
       {"", "app", "app=db", " app == db , !tier ", "tier!=x", "tier notin (x)", "empty=", "app in (web, db)",
        "empty in ()", "example.com/size>9,example.com/size<11"}) {
    EXPECT_TRUE(Selector::Parse(text).value().Matches(labels)) << text;
  }
  for (const std::string_view text : {"tier", "!app", "app=web", "app!=db", "tier=", "app notin (db)",
                                      "app=db,tier", "app>1", "app<1", "example.com/size>10"}) {
    EXPECT_FALSE(Selector::Parse(text).value().Matches(labels)) << text;
  }
}

TEST(SelectorTest, RefusesMalformedText) {
  for (const std::string_view text : {",", "a,", "=b", "a b", "a=b c", "!a=b", "a in b", "a in (b",
                                      "a in (b c)", "a>b", "-a", "A.com/b", "a/b/c", "/a", "a=b/c"}) {
    EXPECT_FALSE(Selector::Parse(text).ok()) << text;
  }
  EXPECT_THAT(Selector::Parse("a=" + std::string(64, 'b')), test::FailsWith("is not a label value"));
}

TEST(SelectorTest, TheJsonFormMeansTheSameAsTheText) {
  EXPECT_TRUE(FromYaml("").value().SelectsEverything());
  EXPECT_TRUE(FromYaml("{matchLabels: {}, matchExpressions: null}").value().SelectsEverything());
  EXPECT_EQ(FromYaml(R"(
matchLabels: {e: f}
matchExpressions:
- {key: a, operator: In, values: [z, x, z]}
- {key: b, operator: NotIn, values: [x]}
- {key: c, operator: Exists}
- {key: d, operator: DoesNotExist, values: []})")
                .value()
                .ToText(),
            "!d,a in (x,z),b!=x,c,e=f");
}

TEST(SelectorTest, ErrorsInTheJsonFormNameTheField) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"[a]", "must be an object"},
      {"app: db", "unknown field \"app\""},
      {"matchLabels: [a]", "matchLabels must be of type object"},
      {"matchLabels: {a: 1}", "the value of \"a\" must be a string"},
      {"matchLabels: {a: 'b,c'}", "matchLabels: \"b,c\" is not a label value"},
      {"matchExpressions: [{key: a, operator: In}]", "matchExpressions[0]: In needs values"},
      {"matchExpressions: [{key: a, operator: In, values: [1]}]", "values must be strings"},
      {"matchExpressions: [{key: a, operator: Exists, values: [b]}]", "Exists takes no values"},
      {"matchExpressions: [{key: a, operator: Gt}]", "\"Gt\" is not a valid label selector operator"},
      {"matchExpressions: [{operator: Exists}]", "is not a label key"},
  };
  for (const auto& [yaml, want] : cases) EXPECT_THAT(FromYaml(yaml), test::FailsWith(want));
}

RC_GTEST_PROP(SelectorTest, ItsTextParsesToTheSameSelector, ()) {
  const auto requirement =
      rc::gen::element<std::string>("a", "!b", "a=x", "b != ", "a in (,x)", "b notin (y, x)", "a>1");
  std::string text = "c!=x";
  for (const std::string& one :
       *rc::gen::resize(4, rc::gen::container<std::vector<std::string>>(requirement))) {
    text += "," + one;
  }
  const auto value = rc::gen::element<std::string>("", "x", "2");
  const TextMap labels = {{*rc::gen::element<std::string>("a", "b"), *value}};
  const Selector first = Selector::Parse(text).value();
  const Selector second = Selector::Parse(first.ToText()).value();
  RC_ASSERT(second.ToText() == first.ToText());
  RC_ASSERT(second.Matches(labels) == first.Matches(labels));
}

}  // namespace
}  // namespace chandler::selector
