#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <sys/stat.h>

#include "services/resolver/catalog/ignore.h"
#include "services/resolver/catalog/served_copy.h"
#include "tests/support/base/matchers.h"
#include "tests/unit/decisions/sample_catalog.h"

namespace chandler::catalog {
namespace {

namespace fs = std::filesystem;
using test::FailsWith;
using testing::ElementsAre;
using testing::IsEmpty;

template <typename Items>
std::vector<std::string_view> NamesOf(const Items& items) {
  std::vector<std::string_view> names;
  names.reserve(items.size());
  for (const auto& item : items) names.push_back(item.name);
  return names;
}

class CatalogFolderTest : public testing::Test {
 protected:
  void Write(const fs::path& name, std::string_view content) { ASSERT_OK(WriteFile(root_ / name, content)); }

  TempDir scratch_ = TempDir::Create().value();
  fs::path root_ = scratch_.path() / "configs";
};

TEST(CatalogTest, OrdersBundlesAndLinksEdges) {
  const auto snapshot = sample::Load(sample::Etcd() + sample::Bundle("etcd", "junk") +
                                     sample::Channel("etcd", "odd", "{name: gone, skipRange: '>=1'}") +
                                     sample::Deprecations("etcd", {{"bundle", "etcd.v2.0.0", "broken"}}) +
                                     "---\n{Schema: olm.package, NAME: etcd, defaultchannel: stable}");
  const Package& etcd = *snapshot->Find("etcd");
  EXPECT_THAT(NamesOf(etcd.bundles),
              ElementsAre("etcd.v1.2.0", "etcd.v1.1.0", "etcd.v1.0.0", "etcd.vjunk", "etcd.v2.0.0"));
  EXPECT_THAT(NamesOf(etcd.channels), ElementsAre("fast", "odd", "stable"));
  EXPECT_EQ(etcd.default_channel, "stable");
  EXPECT_EQ(etcd.bundles[0].location.line, 6);
  EXPECT_EQ(etcd.FindChannel("stable")->entries[2].bundle, etcd.bundles.data());
  EXPECT_EQ(etcd.FindChannel("odd")->entries[0].bundle, nullptr);
  ASSERT_EQ(snapshot->warnings().size(), 1);
  EXPECT_THAT(snapshot->warnings()[0].ToText(),
              testing::StartsWith("catalog.yaml:16: the skipRange \">=1\""));
}

TEST(CatalogTest, KeepsWhatDependencySolvingNeeds) {
  const std::string api = "{type: olm.gvk, value: {group: g, version: v1, kind: K}}";
  const auto snapshot = sample::Load(
      sample::Bundle("b", "1.0.0", api + "," + api) + sample::Bundle("a", "1.0.0", api) +
      sample::Bundle("c", "1.0.0",
                     "{type: olm.label, value: {label: l}}, {type: other, value: 1}, "
                     "{type: olm.package.required, value: {versionRange: 1.x, packageName: a}}"));
  const auto providers = snapshot->Providers({"g", "v1", "K"});
  ASSERT_EQ(providers.size(), 2);
  EXPECT_EQ(providers[0]->package, "a");
  EXPECT_EQ(providers[0]->DependencyType(), "");
  EXPECT_THAT(snapshot->Providers({"g", "v2", "K"}), IsEmpty());
  const Bundle& needy = snapshot->Find("c")->bundles[0];
  EXPECT_EQ(needy.DependencyType(), "olm.package.required");
  ASSERT_EQ(needy.properties.size(), 2);
  EXPECT_EQ(needy.properties[1].value, R"({"packageName":"a","versionRange":"1.x"})");
}

TEST(CatalogTest, ABlobOfTheWrongShapeBreaksOnlyItsPackage) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"{schema: olm.package, name: bad, defaultChannel: 4.10}",
       "parse package: \"bad\": defaultChannel must be a string, not a number"},
      {"{schema: olm.package, name: bad, icon: {base64data: '!'}}",
       "parse package: \"bad\": base64data is not base64"},
      {"{schema: olm.channel, package: bad, name: c, entries: [{skips: a}]}",
       "parse channel: \"c\": skips must be a list, not a string"},
      {"{schema: olm.bundle, package: bad, name: b, properties: [a]}",
       "parse bundle: \"b\": a property must be an object, not a string"},
      {"{schema: olm.bundle, package: bad, name: b, properties: [{type: olm.bundle.object, value: {data: "
       "'e30*'}}]}",
       "read bundle objects: \"b\": data is not base64"},
      {"{schema: olm.deprecations, package: bad, entries: {}}",
       "parse deprecation: entries must be a list, not an object"},
      {"{package: bad, name: b}", "object 'b' is missing root schema field"},
  };
  for (const auto& [blob, want] : cases) {
    const auto snapshot =
        sample::Load("# note\n" + blob + "\n" + sample::Bundle("bad", "1.0.0") + sample::Etcd());
    ASSERT_TRUE(snapshot->Find("bad")->error) << blob;
    EXPECT_EQ(snapshot->Find("bad")->error->ToText(), "catalog.yaml:2: " + want);
    EXPECT_THAT(snapshot->Find("bad")->bundles, IsEmpty());
    EXPECT_EQ(snapshot->Find("etcd")->bundles.size(), 4);
  }
}

TEST(CatalogTest, OfTwoBlobsWithOneNameTheLaterCounts) {
  const auto snapshot = sample::Load(
      "schema: olm.bundle\npackage: a\nname: same\nimage: 5\n" + sample::Bundle("a", "2.0.0", "", "same") +
      sample::Bundle("a", "1.0.0", "", "same") + sample::Deprecations("a", {{"package", "", "first"}}) +
      sample::Deprecations("a", {{"package", "", "last"}, {"other", "", "ignored"}}));
  const Package& package = *snapshot->Find("a");
  ASSERT_EQ(package.bundles.size(), 1);
  EXPECT_EQ(package.bundles[0].version->text, "1.0.0");
  ASSERT_EQ(package.deprecations.size(), 1);
  EXPECT_EQ(package.deprecations[0].message, "last");
}

TEST(CatalogTest, OnlyChangedContentCountsAsAChange) {
  const auto before =
      sample::Load("schema: olm.package\nname: same\n" + sample::Bundle("gone", "1.0.0") + sample::Etcd());
  const auto after = sample::Load(R"({"name": "same", "schema": "olm.package"})"
                                  "\n" +
                                  sample::Bundle("added", "1.0.0") + sample::Etcd() +
                                  sample::Deprecations("etcd", {{"package", "", "old"}}));
  EXPECT_THAT(ChangedPackages(before.get(), after.get()), ElementsAre("added", "etcd", "gone"));
  EXPECT_THAT(ChangedPackages(nullptr, before.get()), ElementsAre("etcd", "gone", "same"));
  EXPECT_THAT(ChangedPackages(after.get(), after.get()), IsEmpty());
}

TEST_F(CatalogFolderTest, ServesEveryBlobInStoredFormAndWalkOrder) {
  Write("a.json", R"({"schema": "olm.package", "name": "p"})");
  Write("a/.hidden", "schema: note\npackage: p\nname: ../x\nz: {b: <&>, a: 9007199254740993}");
  Write("b.yaml", "schema: olm.channel\npackage: p");
  const auto snapshot = Snapshot::Load(root_, {.served_folder = scratch_.path()}).value();
  const std::string note =
      R"({"name":"../x","package":"p","schema":"note","z":{"a":9007199254740993,"b":"<&>"}})"
      "\n";
  const std::string package = R"({"name":"p","schema":"olm.package"})"
                              "\n";
  const std::string channel = R"({"package":"p","schema":"olm.channel"})"
                              "\n";
  const auto find = [&](const BlobKey& query) {
    const Body body = snapshot->served_copy()->Find(query);
    std::string text;
    EXPECT_OK(body.Read(0, body.size(), [&](std::string_view piece) {
      text += piece;
      return absl::OkStatus();
    }));
    return text;
  };
  EXPECT_EQ(find({}), note + package + channel);
  EXPECT_EQ(find({.package = "p"}), note + channel);
  EXPECT_EQ(find({.schema = "note", .name = "p"}), "");
}

TEST_F(CatalogFolderTest, AFileThatCannotBeDecodedFailsTheLoad) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"\nRead me first.", "p/file:2: expected an object, got a string"},
      {"a: 1\n b: 2", "p/file:2: invalid YAML"},
      {"name: 4.10", "p/file:1: expected value for key \"name\" to be a string, got a number"},
      {"{}\n{\"name\": \"a\", \"Name\": \"b\"}", "p/file:2: duplicate keys for key \"name\": [Name name]"},
      {"a\n---\nb", "(and 1 more)"},
  };
  Write("good.yaml", sample::Etcd());
  for (const auto& [content, want] : cases) {
    Write("p/file", content);
    EXPECT_THAT(Snapshot::Load(root_), FailsWith(want));
  }
  Write(".indexignore", "file");
  EXPECT_OK(Snapshot::Load(root_));
  EXPECT_OK(Snapshot::Load(root_ / "good.yaml"));
  EXPECT_THAT(Snapshot::Load(root_ / "absent"), FailsWith("configs/absent: No such file"));
  EXPECT_THAT(Snapshot::Load(root_, {.served_folder = root_ / "absent/all"}), FailsWith("absent/all"));
}

// Files named *.yaml are parsed on other threads, and others by the walk itself.
TEST_F(CatalogFolderTest, ReadingAheadChangesNoResult) {
  const auto large = [](std::string_view name, size_t bytes) {
    return fmt::format("schema: olm.package\nname: {}\ndescription: {}\n", name, std::string(bytes, 'x'));
  };
  std::string aliases = fmt::format("schema: note\na: &a {}\nb:\n", std::string(10'000, 'x'));
  for (int i = 0; i < 1000; ++i) aliases += "- *a\n";
  struct Case {
    std::vector<std::string> files;
    std::string want;
  };
  const std::vector<Case> cases = {
      {{sample::Etcd(), "", "\xEF\xBB\xBF" + sample::Bundle("etcd", "3.0.0", "", "etcd.v1.0.0"),
        R"({"schema": "olm.package", "name": "json"})"},
       "3.0.0 from 2"},
      {{large("a", 3'000'000), large("b", 3'000'000), large("c", 3'000'000), sample::Etcd()}, "2.0.0 from 3"},
      {{sample::Etcd(), "a: 1\n---\na: 1\n b: 2", "a: 1\n---\nsome text that is not an object"},
       "(and 1 more)"},
      {{sample::Etcd(), aliases}, "aliases expand"},
      {{large("earns-an-allowance", 300'000), aliases, sample::Etcd()}, "2.0.0 from 2"},
  };
  const auto load = [&](const Case& c, std::string_view extension) {
    fs::remove_all(root_);
    for (size_t i = 0; i < c.files.size(); ++i) Write(fmt::format("{}{}", i, extension), c.files[i]);
    const auto snapshot = Snapshot::Load(root_);
    std::string text(Message(snapshot.status()));
    for (const Package& package : snapshot.ok() ? (*snapshot)->packages() : std::span<const Package>()) {
      text += fmt::format("{} {}\n", package.name, package.digest);
      for (const Bundle& bundle : package.bundles)
        text +=
            fmt::format("{} from {}:{}\n", bundle.version->text, bundle.location.file, bundle.location.line);
    }
    return absl::StrReplaceAll(text, {{ToAbsl(extension), ""}});
  };
  for (const Case& c : cases) {
    const std::string ahead = load(c, ".yaml");
    EXPECT_THAT(ahead, testing::HasSubstr(c.want));
    EXPECT_EQ(ahead, load(c, ".txt"));
  }
}

TEST_F(CatalogFolderTest, FollowsOnlyLinksToFilesInsideTheRoot) {
  Write("data/etcd", sample::Etcd());
  Write(".indexignore", "data/");
  Write("../configs-beside/secret", sample::Bundle("secret", "1.0.0"));
  fs::create_symlink("data/etcd", root_ / "inside");
  EXPECT_THAT(NamesOf(Snapshot::Load(root_).value()->packages()), ElementsAre("etcd"));
  for (const fs::path& target :
       {fs::path("../configs-beside/secret"), scratch_.path() / "configs-beside/secret", fs::path(".."),
        fs::path("."), fs::path("link"), fs::path("absent")}) {
    fs::create_symlink(target, root_ / "link");
    EXPECT_THAT(Snapshot::Load(root_), FailsWith("link: not a regular file")) << target;
    fs::remove(root_ / "link");
  }
  ASSERT_EQ(mkfifo((root_ / "pipe").c_str(), 0600), 0);
  EXPECT_THAT(Snapshot::Load(root_), FailsWith("pipe: not a regular file"));
}

TEST_F(CatalogFolderTest, StopsWhenAsked) {
  for (int i = 0; i < 10; ++i)
    Write(fmt::format("{}.yaml", i), sample::Etcd() + "#" + std::string(1'000'000, 'x'));
  const std::stop_source stop;
  stop.request_stop();
  EXPECT_TRUE(absl::IsCancelled(Snapshot::Load(root_, {.stop = stop.get_token()}).status()));
}

TEST(IgnoreRulesTest, TheLastMatchingPatternDecides) {
  struct Case {
    std::string patterns, ignored, kept;
  };
  const std::vector<Case> cases = {
      {"\xEF\xBB\xBF*.md \r\n\r\n# a\r\n", "p/x/README.md", "p/# a"},
      {"*.md", "p/a.md/inside", "outside.md"},
      {"/top", "p/top", "p/x/top"},
      {"x/[ab]?", "p/x/a1/deep", "p/y/x/a1"},
      {"docs/", "p/x/docs/a", "p/docs"},
      {"a/**/b", "p/a/x/y/b", "p/a/x/c"},
      {"a/**", "p/a/b", "p/a"},
      {"**/*\n!*.yaml", "p/x/a.json", "p/x/a.yaml"},
      {"x/\n!x/keep", "p/x/drop", "p/x/keep"},
  };
  for (const Case& c : cases) {
    IgnoreRules rules;
    rules.Add("p/", c.patterns);
    EXPECT_TRUE(rules.Ignores(c.ignored)) << c.patterns;
    EXPECT_FALSE(rules.Ignores(c.kept)) << c.patterns;
  }
}

RC_GTEST_PROP(IgnoreRulesTest, ADeeperFileCanUndoAnyPattern, ()) {
  const auto path = [](const auto& part) {
    std::string text = *part;
    for (int more = *rc::gen::resize(100, rc::gen::inRange(0, 4)); more > 0; --more) text += "/" + *part;
    return text;
  };
  const std::string pattern = path(rc::gen::element<std::string>("a", "*", "**", "[ab]"));
  const std::string file = "p/" + path(rc::gen::element<std::string>("a", "b", "c"));
  IgnoreRules alone;
  alone.Add("p/", pattern);
  IgnoreRules undoing;
  undoing.Add("", "*");
  undoing.Add("p/", "!" + pattern);
  RC_ASSERT(alone.Ignores(file) != undoing.Ignores(file));
}

}  // namespace
}  // namespace chandler::catalog
