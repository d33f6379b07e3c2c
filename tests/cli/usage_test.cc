#include "cli/command.h"
#include "libs/common/base/release.h"
#include "tests/cli/harness.h"

namespace chandler::test {
namespace {

using testing::HasSubstr;

TEST(UsageTest, HelpCoversEveryCommandAndOptionWithExamples) {
  EXPECT_EQ(Chandler({"--version"}).out, fmt::format("chandler {}\n", ReleaseVersion()));
  const Finished overview = Chandler({"--help"});
  EXPECT_EQ(overview.exit_code, 0);
  for (const cli::Command& command : cli::Commands()) {
    const std::string name(command.name);
    EXPECT_THAT(overview.out, HasSubstr("\n  " + name + " "));
    const Finished help = Chandler({name, "--help"});
    EXPECT_EQ(help.exit_code, 0);
    EXPECT_THAT(help.out, HasSubstr("Examples:\n  # "));
    for (const cli::Option& option : command.options)
      EXPECT_THAT(help.out, HasSubstr(std::string(option.name)));
  }
  EXPECT_EQ(Chandler({"help", "graph"}).out, Chandler({"graph", "-h"}).out);
}

TEST(UsageTest, BadUsageAndUnreadableInputExitWithTwoAndSayWhy) {
  const Scratch scratch;
  const std::string db = scratch.Write("db.json", DbCatalog());
  const std::string junk = scratch.Write("junk.yaml", "a: b\nc: [");
  const std::vector<std::pair<Arguments, std::string>> cases = {
      {{}, "Commands:"},
      {{"reslove"}, "unknown command \"reslove\""},
      {{"resolve", "-c", db}, "PACKAGE is required"},
      {{"resolve", "db"}, "give --catalog"},
      {{"resolve", "db", "more", "-c", db}, "unexpected argument \"more\""},
      {{"resolve", "db", "--chanel", "x", "-c", db}, "unknown option \"--chanel\""},
      {{"resolve", "db", "-c"}, "--catalog needs a value"},
      {{"resolve", "db", "-c", db, "-o", "xml"}, "use one of: text, json, yaml"},
      {{"resolve", "db", "-c", db, "--version", "1", "--version", "2"}, "more than once"},
      {{"resolve", "db", "-c", db, "--version", "newest"}, "is invalid:"},
      {{"resolve", "db", "-c", db, "--installed", "db.v1.0.0"}, "BUNDLE@VERSION"},
      {{"resolve", "db", "-c", "a:high=" + db}, "PRIORITY"},
      {{"resolve", "db", "-c", "a=" + db, "-c", "a=" + db}, "two catalogs are named"},
      {{"resolve", "db", "-c", scratch.Path("none")}, "No such file"},
      {{"resolve", "db", "-c", "example.invalid/catalog:1"}, "put oci:// before it"},
      {{"resolve", "db", "-c", junk}, "junk.yaml:"},
      {{"resolve", "db", "-c", db, "--server", "127.0.0.1:1"}, "not both"},
      {{"resolve", "db", "--server", "resolver"}, "is not HOST:PORT"},
      {{"resolve", "db", "--server", "resolver.invalid:7472"}, "--insecure"},
      {{"resolve", "db", "--server", "127.0.0.1.invalid:7472"}, "--insecure"},
      {{"render", Greeter("1.0.0")}, "--namespace is required"},
      {{"render", Greeter("1.0.0"), "-n", "No_Good"}, "not a valid namespace"},
      {{"render", Greeter("1.0.0"), "-n", "a", "--config", junk}, "junk.yaml: line"},
      {{"render", db, "-n", "a"}, "is not a folder"},
      {{"install", "db"}, "--namespace is required"},
      {{"install", "Db", "-n", "a"}, "PACKAGE \"Db\" is not a valid name"},
      {{"install", "db", "-n", "a.b"}, "--namespace \"a.b\" is not a valid name"},
      {{"install", std::string(64, 'a'), "-n", "a"}, "shorter --name"},
      {{"install", "db", "-n", "a", "--version", ""}, "--version"},
      {{"install", "db", "-n", "a", "-l", "a!=b"}, "is not KEY=VALUE"},
      {{"install", "db", "-n", "a", "-c", "./db"}, "--catalog or --selector"},
      {{"install", "db", "-n", "a", "--config", db}, "expected one document"},
      {{"install", "db", "-n", "a", "--timeout", "soon"}, "use a duration"},
      {{"install", "db", "-n", "a"}, "no kubeconfig"},
      {{"upgrade", "db", "--latest", "--version", "1"}, "not both"},
      {{"rollback", "db", "1.x"}, "not a whole version"},
      {{"list", "--context", ""}, "--context is empty"},
      {{"list", "--api-server", "https://a.invalid", "--as-group", "g"}, "give --as"},
      {{"check-crd", db, db}, "expected one CustomResourceDefinition, found 0"},
      {{"check-crd", scratch.Path("none"), db}, "No such file"},
  };
  for (const auto& [arguments, reason] : cases) {
    SCOPED_TRACE(testing::PrintToString(arguments));
    const Finished run = Chandler(arguments);
    EXPECT_EQ(run.exit_code, 2);
    EXPECT_EQ(run.out, "");
    EXPECT_THAT(run.err, HasSubstr(reason));
  }
}

TEST(UsageTest, AFullDiskIsAnError) {
  EXPECT_EQ(test::Run({"sh", "-c", "\"$0\" --help > /dev/full", ProgramPath()}).exit_code, 2);
}

TEST(UsageTest, ColoursOnlyATerminalThatAllowsIt) {
  EXPECT_THAT(ChandlerOnTerminal({"--help"}).out, HasSubstr("\x1b[1mCommands:"));
  EXPECT_THAT(ChandlerOnTerminal({"--help"}, {"NO_COLOR=1"}).out, HasSubstr("\nCommands:"));
  EXPECT_THAT(Chandler({"--help"}).out, HasSubstr("\nCommands:"));
}

TEST(UsageTest, BashCompletesCommandsOptionsAndChoices) {
  const std::string script = Chandler({"completion", "bash"}).out + R"(
    COMP_WORDS=(chandler "$@") COMP_CWORD=$#
    _chandler chandler "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo -n "${COMPREPLY[*]}")";
  const std::vector<std::pair<Arguments, std::string>> cases = {
      {{"re"}, "resolve render"},
      {{"resolve", "db", "--chann"}, "--channel"},
      {{"resolve", "--policy", "S"}, "SelfCertified"},
      {{"graph", "-o", "m"}, "mermaid"},
      {{"completion", ""}, "bash zsh fish"}};
  for (const auto& [words, offers] : cases)
    EXPECT_EQ(test::Run(Arguments{"bash", "-c", script, "-"} + words).out, offers);
  EXPECT_THAT(Chandler({"completion", "zsh"}).out, HasSubstr(":(CatalogProvided SelfCertified)"));
  EXPECT_THAT(Chandler({"completion", "fish"}).out,
              HasSubstr("-l policy -r -f -a 'CatalogProvided SelfCertified'"));
}

}  // namespace
}  // namespace chandler::test
