#include "tests/cli/harness.h"
#include "tests/support/registry/registry.h"

namespace chandler::test {
namespace {

using testing::HasSubstr;

class CatalogCommandsTest : public testing::Test {
 protected:
  Finished Ask(const Arguments& arguments) const { return Chandler(arguments + Arguments{"-c", db_}); }

  Scratch scratch_;
  std::string db_ = scratch_.Write("main/db.json", DbCatalog());
};

TEST_F(CatalogCommandsTest, ResolveShowsTheBundleAndItsDeprecations) {
  EXPECT_EQ(Ask({"resolve", "db", "--installed", "db.v1.0.0@1.0.0"}).out, R"(Bundle:   db.v1.2.0
Version:  1.2.0
Catalog:  db
Image:    example.invalid/bundle:1.2.0
Change:   replaces db.v1.0.0
BundleDeprecated: It loses data.
)");
  const Finished typo = Ask({"resolve", "dbb", "-o", "json"});
  EXPECT_EQ(typo.exit_code, 1);
  EXPECT_EQ(typo.out, "");
  EXPECT_THAT(typo.err, HasSubstr("did you mean db?"));
}

TEST_F(CatalogCommandsTest, CatalogsTakeNamesPrioritiesAndSelectors) {
  const std::string folder = scratch_.Path("main/");
  EXPECT_THAT(Chandler({"resolve", "db", "-c", folder, "-c", folder}).err,
              HasSubstr("same priority [main main-2]"));
  EXPECT_THAT(Ask({"resolve", "db", "-c", "top:1=" + folder}).out, HasSubstr("Catalog:  top\n"));
  EXPECT_THAT(
      Ask({"resolve", "db", "-c", "low:-1=" + folder, "-l", "olm.operatorframework.io/metadata.name=low"})
          .out,
      HasSubstr("Catalog:  low\n"));
}

TEST_F(CatalogCommandsTest, VersionsAndSearchPrintTables) {
  EXPECT_EQ(Ask({"versions", "db", "--version", "<1.2"}).out, R"(VERSION  BUNDLE     CATALOG  CHANNELS  NOTES
1.1.0    db.v1.1.0  db       stable
1.0.0    db.v1.0.0  db       stable    deprecated
)");
  EXPECT_EQ(Ask({"search", "D", "b"}).out,
            "PACKAGE  VERSION  CHANNEL  CATALOG\ndb       2.0.0    stable   db\n");
  EXPECT_EQ(Ask({"search", "cache"}).exit_code, 1);
}

TEST_F(CatalogCommandsTest, ListsJoinAllTheirPages) {
  std::string blobs;
  for (int i = 0; i < 1001; ++i) blobs += BundleBlob("many", fmt::format("1.0.{}", i));
  const Finished run = Chandler({"versions", "many", "-o", "json", "-c", scratch_.Write("many.json", blobs)});
  EXPECT_EQ(json::Items(json::Parse(run.out).value(), "bundles").size(), 1001);
}

TEST_F(CatalogCommandsTest, GraphMarksBundlesInEveryFormat) {
  const Arguments graph = {"graph", "db", "--installed", "db.v0.9.0@0.9.0"};
  EXPECT_EQ(Ask(graph).out, R"(Package db in catalog db

VERSION  BUNDLE     STATE       CHANNELS  UPGRADES TO
2.0.0    db.v2.0.0              fast
1.2.0    db.v1.2.0              stable    2.0.0 (skips)
1.1.0    db.v1.1.0  chosen      stable    1.2.0
1.0.0    db.v1.0.0  deprecated  stable    1.2.0 (skipRange), 1.1.0
0.9.0    db.v0.9.0  installed             1.1.0 (skipRange)
)");
  EXPECT_THAT(Ask(graph + Arguments{"-o", "mermaid"}).out,
              testing::AllOf(HasSubstr("n2[\"db.v1.1.0<br>stable<br>(chosen)\"]"), HasSubstr("n3 --> n2\n"),
                             HasSubstr("n4 -.->|skipRange| n2\n")));
  EXPECT_THAT(Ask(graph + Arguments{"-o", "dot"}).out,
              testing::AllOf(HasSubstr("n4 [label=\"db.v0.9.0\\n(installed)\""), HasSubstr("n3 -> n2;\n")));
  EXPECT_EQ(json::Items(json::Parse(Ask(graph + Arguments{"-o", "json"}).out).value(), "edges").size(), 5);

  const Finished stuck = Ask(graph + Arguments{"--channel", "fast"});
  EXPECT_EQ(stuck.exit_code, 0);
  EXPECT_THAT(stuck.err, HasSubstr("No upgrade edge"));
}

TEST_F(CatalogCommandsTest, CatalogTextStaysText) {
  const std::string name = R"("x\e[2J\u009b\n\"]; <b>`%%\\")";
  db_ =
      scratch_.Write("odd.json", PackageBlob("db") + ChannelBlob("db", "stable", "[{name: " + name + "}]") +
                                     BundleBlob("db", "1.0.0", "{name: " + name + ", image: " + name + "}") +
                                     Blob("{schema: olm.deprecations, package: db, entries: [{reference: "
                                          "{schema: olm.package}, message: " +
                                          name + "}]}"));
  for (const Arguments& command :
       std::vector<Arguments>{{"resolve", "db"}, {"versions", "db"}, {"graph", "db"}, {"validate"}}) {
    for (const char* format : {"text", "json", "yaml"}) {
      const std::string out = Ask(command + Arguments{"-o", format}).out;
      EXPECT_THAT(out, HasSubstr("[2J"));
      EXPECT_EQ(out.find_first_of("\x1b\x9b"), std::string::npos) << out;
    }
  }
  EXPECT_THAT(Ask({"graph", "db", "-o", "dot"}).out,
              HasSubstr(R"(label="x\\x1b[2J\\x9b\\n\"]; <b>`%%\\\nstable)"));
  EXPECT_THAT(Ask({"graph", "db", "-o", "mermaid"}).out,
              HasSubstr("n#34;#93;#59; #60;b#62;#96;#37;#37;#92;<br>"));
}

TEST_F(CatalogCommandsTest, PullsWithAPasswordAndAPrivateCaAndThenUsesTheCache) {
  Registry registry;
  const std::string image = "oci://" + registry.pusher().PushCatalog("team/main:1", scratch_.Path("main"));
  const Arguments resolve = {"resolve", "db", "-c", image, "--ca-dir", registry.certificates_dir()};
  const Arguments settings = {"XDG_CACHE_HOME=" + scratch_.Path("cache"),
                              "REGISTRY_AUTH_FILE=" + scratch_.Write("auth.json", registry.DockerConfig())};
  const Finished refused = Chandler(resolve + Arguments{"--cache-dir", scratch_.Path("other")});
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_THAT(refused.err, HasSubstr("team/main"));
  const Finished piped = test::Run(Arguments{"env"} + settings + Arguments{ProgramPath()} + resolve +
                                   Arguments{"--cache-dir", scratch_.Path("other")});
  EXPECT_THAT(piped.out, HasSubstr("Catalog:  main\n"));
  EXPECT_EQ(piped.err, "");
  EXPECT_THAT(ChandlerOnTerminal(resolve, settings).out,
              HasSubstr("Pulling team/main [####################] 100%"));
  registry.Stop();
  EXPECT_EQ(Chandler(resolve + Arguments{"--cache-dir", scratch_.Path("cache/chandler")}).out, piped.out);
}

}  // namespace
}  // namespace chandler::test
