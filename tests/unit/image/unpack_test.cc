#include <rapidcheck.h>

#include "libs/common/base/gzip.h"
#include "services/resolver/image/unpacker.h"
#include "tests/unit/image/fixture.h"

namespace chandler::image {
namespace {

constexpr char kBroken[] = "-> .wh.outside-the-image";

class UnpackTest : public testing::Test {
 protected:
  absl::StatusOr<TextMap> UnpackBytes(const std::vector<std::string>& layers, const std::string& folder = "/",
                                      const Limits& limits = {}) {
    scratch_ = TempDir::Create().value();
    Unpacker unpacker(folder, scratch_.path(), limits, {});
    for (const std::string& layer : layers) {
      RETURN_IF_ERROR(WriteFile(scratch_.path() / "layer", layer));
      RETURN_IF_ERROR(unpacker.AddLayer(scratch_.path() / "layer"));
    }
    RETURN_IF_ERROR(unpacker.Finish(Result()));
    return Listing(Result());
  }

  absl::StatusOr<TextMap> Unpack(const std::vector<std::vector<TarEntry>>& layers,
                                 const std::string& folder = "/", const Limits& limits = {}) {
    std::vector<std::string> bytes;
    bytes.reserve(layers.size());
    for (const std::vector<TarEntry>& layer : layers) bytes.push_back(Tar(layer));
    return UnpackBytes(bytes, folder, limits);
  }

  std::filesystem::path Result() const { return scratch_.path() / "result"; }

  TempDir scratch_ = TempDir::Create().value();
};

TEST_F(UnpackTest, LayersApplyInOrder) {
  struct Case {
    std::string name;
    std::vector<std::vector<TarEntry>> layers;
    TextMap want;
    std::string folder = "/";
  };
  const std::vector<Case> cases = {
      {"folders merge, files replace",
       {{{"d/a", "1"}, {"d/b", "1"}}, {{"d", "", Type::kFolder}, {"./d/b", "2"}}},
       {{"d/a", "1"}, {"d/b", "2"}}},
      {"a file and a folder replace each other",
       {{{"a/x", "1"}, {"b", "1"}}, {{"a", "2"}, {"b/y", "2"}}},
       {{"a", "2"}, {"b/y", "2"}}},
      {"a whiteout removes a tree",
       {{{"d/e/a", "1"}, {"k", "1"}}, {{".wh.d", ""}, {"none/.wh.x", ""}}},
       {{"k", "1"}}},
      {"a late whiteout spares its own layer",
       {{{"d/a", "1"}}, {{"d/b", "2"}, {".wh.d", ""}}},
       {{"d/b", "2"}}},
      {"a late opaque marker spares its own layer",
       {{{"d/a", "1"}, {"d/e/a", "1"}, {"k", "1"}}, {{"d/e/b", "2"}, {"d/.wh..wh..opq", ""}}},
       {{"d/e/b", "2"}, {"k", "1"}}},
      {"a whiteout above the kept folder",
       {{{"a/b/old", "1"}}, {{".wh.a", ""}}, {{"a/b/new", "3"}, {"a/bc", "3"}}},
       {{"new", "3"}},
       "a/b"},
      {"paths stop at the root",
       {{{"../../a", "1"}, {"/b", "2"}, {"x/../../c", "3"}}},
       {{"a", "1"}, {"b", "2"}, {"c", "3"}}},
      {"writing through a link stays inside",
       {{{"up", "../..", Type::kSymlink}, {"abs", "/in", Type::kSymlink}, {"up/a", "1"}, {"abs/b", "2"}}},
       {{"a", "1"}, {"abs", "-> in"}, {"in/b", "2"}, {"up", "-> ."}}},
      {"links to files become files",
       {{{"c/d/a", "1"}, {"c/s", "/c/d/a", Type::kSymlink}, {"c/h", "c/d/a", Type::kHardLink}},
        {{"c/d/a", "2"}}},
       {{"d/a", "2"}, {"h", "1"}, {"s", "2"}},
       "/c/"},
      {"other links are broken",
       {{{"x", "1"},
         {"c/a", "/etc/hostname", Type::kSymlink},
         {"c/b", "../x", Type::kSymlink},
         {"c/loop", "loop", Type::kSymlink},
         {"c/up", "..", Type::kSymlink}}},
       {{"a", kBroken}, {"b", kBroken}, {"loop", kBroken}, {"up", kBroken}},
       "c"},
      {"long and non-ASCII names",
       {{{std::string(200, 'n') + "/größe", "1"}}},
       {{std::string(200, 'n') + "/größe", "1"}}},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    const absl::StatusOr<TextMap> files = Unpack(c.layers, c.folder);
    ASSERT_OK(files);
    EXPECT_EQ(*files, c.want);
  }
}

TEST_F(UnpackTest, CompressionIsToldFromContent) {
  using enum test::Compression;
  for (const test::Compression compression : {kNone, kGzip, kZstd, kBzip2, kXz}) {
    EXPECT_EQ(UnpackBytes({Tar({{"a", "1"}}, compression), Tar({}, compression), ""}).value(),
              (TextMap{{"a", "1"}}));
  }
  const std::string layer = Tar({{"a", std::string(5000, 'x')}}, kNone);
  EXPECT_THAT(UnpackBytes({Gzip(Gzip(layer))}), FailsWith("compressed twice"));
  EXPECT_THAT(UnpackBytes({layer.substr(0, 2000)}), FailsWith("not a sound tar file"));
  EXPECT_THAT(UnpackBytes({std::string(2000, 'x')}), FailsWith("not a sound tar file"));
}

TEST_F(UnpackTest, BadImagesAreRefusedByName) {
  const Limits limits = {.expanded_bytes = 100'000, .kept_bytes = 1000, .entries = 100};
  std::string deep;
  while (deep.size() < 2 * Tree::kMaxDepth) deep += "d/";
  const std::vector<std::pair<std::string, std::vector<TarEntry>>> cases = {
      {R"("c/p": devices and pipes)", {{"c/p", "", Type::kPipe}}},
      {"the whiteout names nothing", {{"c/.wh.", ""}}},
      {"does not lead to a file of the image", {{"c/h", "../../etc/hostname", Type::kHardLink}}},
      {"the hard link leads out of the folder", {{"x", "1"}, {"c/h", "x", Type::kHardLink}}},
      {R"(the image has no folder "c")", {{"x/a", "1"}, {"c", "x", Type::kSymlink}}},
      {"too many symbolic links", {{"c", "c", Type::kSymlink}, {"c/a", "1"}}},
      {"nested too deeply", {{deep + "a", "1"}}},
      {"longer than 1024 bytes", {{std::string(1025, 'a'), "1"}}},
      {"more than 100 entries", std::vector<TarEntry>(101, {"c", "", Type::kFolder})},
      {"the files come to more than 1000 bytes", {{"c/a", std::string(1001, 'x')}}},
      {"the files come to more than 1000 bytes",
       {{"c/a", std::string(600, 'x')}, {"c/b", "a", Type::kSymlink}}},
      {"expand to more than 100000 bytes", {{"skipped", std::string(100'001, 'x')}}},
  };
  for (const auto& [want, layer] : cases) {
    const absl::Status status = Unpack({layer}, "c", limits).status();
    EXPECT_THAT(status, FailsWith(want));
    EXPECT_TRUE(absl::IsFailedPrecondition(status)) << status;
  }
}

TEST_F(UnpackTest, FilesAreReadOnlyAndFoldersStayRemovable) {
  using std::filesystem::perms;
  ASSERT_OK(Unpack({{{"d", "", Type::kFolder}, {"d/a", "1"}}}));
  EXPECT_EQ(std::filesystem::status(Result() / "d").permissions() & perms::owner_all, perms::owner_all);
  EXPECT_EQ(std::filesystem::status(Result() / "d/a").permissions() & perms::owner_all, perms::owner_read);
}

TEST_F(UnpackTest, NoMixOfEntriesLeavesALinkThatLeadsOut) {
  const auto path = rc::gen::map(
      rc::gen::resize(4, rc::gen::container<std::vector<std::string>>(
                             rc::gen::element<std::string>("a", "b", "..", "", ".wh.a", ".wh..wh..opq"))),
      [](const std::vector<std::string>& names) { return fmt::format("{}/.", fmt::join(names, "/")); });
  EXPECT_TRUE(rc::check([&] {
    std::vector<std::vector<TarEntry>> layers(2, {{"a", "", Type::kFolder}});
    for (int i = 0; i < 12; ++i) {
      layers[i / 6].push_back(
          {"a/" + *path, *path,
           *rc::gen::element(Type::kFile, Type::kFolder, Type::kSymlink, Type::kSymlink)});
    }
    const absl::StatusOr<TextMap> files = Unpack(layers, "a");
    RC_ASSERT(files.ok() || absl::IsFailedPrecondition(files.status()));
    for (const auto& [name, content] : files.value_or(TextMap())) {
      RC_ASSERT(std::filesystem::weakly_canonical(Result() / name)
                    .string()
                    .starts_with(std::filesystem::canonical(Result()).string()));
    }
  }));
}

}  // namespace
}  // namespace chandler::image
