#include "tests/cli/harness.h"

namespace chandler::test {
namespace {

using testing::HasSubstr;

TEST(ValidateTest, ASoundCatalogHasNoFaults) {
  const Scratch scratch;
  const Finished run = Chandler({"validate", "-c", scratch.Write("db.json", DbCatalog())});
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_EQ(run.out, "No faults.\n");
}

TEST(ValidateTest, AnEmptyCatalogIsAFault) {
  const Scratch scratch;
  EXPECT_EQ(Chandler({"validate", "-c", scratch.Write("db.json", "")}).out,
            "db: rule: the catalog holds no package\n");
}

TEST(ValidateTest, ReportsEveryFileAndEveryBrokenDocument) {
  const Scratch scratch;
  scratch.Write("c/README.md", "Hello.\n");
  scratch.Write("c/a.json",
                PackageBlob("a") + ChannelBlob("a", "stable", "5") + BundleBlob("a", "1.0.0", "{image: []}"));
  scratch.Write("c/b.yaml", "schema: other\n---\nname: [\n");
  const Finished run = Chandler({"validate", "-c", scratch.Path("c")});
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_EQ(run.err, "error: found 4 faults\n");
  for (const char* line :
       {"c/README.md:1: catalog broken: ", "c/a.json:2: package \"a\" broken: parse channel",
        "c/a.json:3: package \"a\" broken: parse bundle", "c/b.yaml:4: catalog broken: "})
    EXPECT_THAT(run.out, HasSubstr(scratch.Path(line)));
}

TEST(ValidateTest, FindsEachBrokenRuleAtItsLine) {
  const auto channel = [](std::string_view entries) { return ChannelBlob("db", "extra", entries); };
  const auto bundle = [&](std::string_view changes) {
    return BundleBlob("db", "3.0.0", changes) + channel("[{name: db.v3.0.0}]");
  };
  const auto property = [&](std::string_view value) {
    return bundle(fmt::format("{{properties: [{{type: olm.package, value: {}}}]}}", value));
  };
  const auto deprecations = [](std::string_view entries) {
    return Blob(fmt::format("{{schema: olm.deprecations, package: db, entries: [{}]}}", entries));
  };
  const std::vector<std::pair<std::string, std::string>> cases = {
      {Blob("{a: b}"), "has no schema"},
      {Blob("{schema: olm.channel}"), "names no package"},
      {PackageBlob("Big_Name"), "not a DNS label"},
      {PackageBlob("lonely"), "has no channel"},
      {PackageBlob("db"), "is also at c.json:1"},
      {PackageBlob("db", ""), "has no defaultChannel"},
      {PackageBlob("db", "beta"), "\"beta\" is not a channel"},
      {ChannelBlob("other", "stable", "[]"), "has no olm.package document"},
      {ChannelBlob("db", "", "[{name: db.v1.0.0}]"), "a channel has no name"},
      {channel("[]"), "has no entries"},
      {channel("[{name: db.v1.0.0}, {name: db.v1.0.0}]"), "more than once"},
      {channel("[{name: db.v9}]"), "no such bundle"},
      {channel("[{name: db.v1.0.0, skips: ['']}]"), "empty item in skips"},
      {channel("[{name: db.v1.0.0, skipRange: old}]"), "does not parse"},
      {channel("[{name: a}, {name: b}]"), "2 heads, \"a\", \"b\""},
      {channel("[{name: a, replaces: b}, {name: b, replaces: a}]"), "has no head"},
      {channel("[{name: a, replaces: b}, {name: b, replaces: c}, {name: c, replaces: b}]"), "has a cycle"},
      {channel("[{name: a, replaces: b, skips: [b]}, {name: b, replaces: c}, {name: c}]"), "strands \"c\""},
      {BundleBlob("db", "3.0.0"), "is in no channel"},
      {BundleBlob("db", "1.1.0", "{name: a-copy}"), "same version and release"},
      {bundle("{image: ''}"), "has no image"},
      {bundle("{image: 'a b'}"), "not an image reference"},
      {bundle("{relatedImages: [{image: 'a:'}]}"), "the related image"},
      {bundle("{properties: []}"), "no olm.package property"},
      {bundle("{properties: [{type: olm.package}, {type: olm.package}]}"), "2 olm.package properties"},
      {property("{packageName: other, version: 3.0.0}"), "property says \"other\""},
      {property("{packageName: db, version: v3}"), "no usable version"},
      {property("{packageName: db, version: 3.0.0, release: '1'}"), "must be named \"db-v3.0.0-1\""},
      {property("{packageName: db, version: 3.0.0+a, release: '1'}"), "build metadata"},
      {deprecations(""), "is also at c.json:8"},
      {deprecations("{reference: {schema: olm.thing}}"), "the schema \"olm.thing\""},
      {deprecations("{reference: {schema: olm.package}}"), "has no message"},
      {deprecations("{reference: {schema: olm.package, name: db}}"), "must not have a name"},
      {deprecations("{reference: {schema: olm.package}}, {reference: {schema: olm.package}}"),
       "more than once"},
      {deprecations("{reference: {schema: olm.channel, name: x}}"),
       "channel \"x\" is deprecated, but does not"},
      {deprecations("{reference: {schema: olm.bundle, name: x}}"),
       "bundle \"x\" is deprecated, but does not"},
  };
  const Scratch scratch;
  for (const auto& [blobs, fault] : cases) {
    const Finished run = Chandler({"validate", "-c", scratch.Write("c.json", DbCatalog() + blobs)});
    EXPECT_EQ(run.exit_code, 1) << fault;
    EXPECT_THAT(run.out, testing::ContainsRegex("c.json:9: rule: [^\n]*" + fault));
  }
}

}  // namespace
}  // namespace chandler::test
