#include <sstream>

#include "cli/cli.h"
#include "libs/common/conditions/condition.h"
#include "tests/cli/harness.h"
#include "tests/conformance/bundle/comparison.h"
#include "tests/conformance/decisions/comparison.h"
#include "tests/conformance/expectation.h"

// The recorded cases through the command line's entry point. One session runs them all, so that each catalog
// is read once.
namespace chandler::test {
namespace {

class CliConformanceTest : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_SHARED(); }

  Finished Call(const Arguments& arguments) {
    out_.str("");
    err_.str("");
    const int code = cli::Run(arguments + Arguments{"-o", "json"}, session_);
    return {code, out_.str(), err_.str()};
  }

  static void ForEachCase(std::string_view file,
                          const std::function<void(const json::Value&, const json::Value&)>& check) {
    const std::vector<json::Value> cases = ConformanceCases(file);
    ASSERT_FALSE(cases.empty());
    for (const json::Value& recorded : cases) {
      SCOPED_TRACE(json::Text(recorded, "id"));
      const json::Value& want = test::Expectation(recorded);
      if (!want.is_null() && json::At(recorded, "not_cli").is_null())
        check(json::At(recorded, "input"), want);
    }
  }

  Scratch scratch_;
  std::ostringstream out_;
  std::ostringstream err_;
  cli::Session session_ = {{out_}, {err_}};
};

Arguments CatalogArguments(const json::Value& input) {
  Arguments arguments;
  for (const json::Value& one : json::Items(input, "catalogs")) {
    arguments.push_back(fmt::format("--catalog={}:{}={}", json::Text(one, "name"),
                                    json::Integer(one, "priority"),
                                    SharedPath(json::Text(one, "path")).native()));
  }
  return arguments;
}

Arguments ResolveArguments(const json::Value& input) {
  Arguments arguments = {"resolve", std::string(json::Text(input, "package"))};
  const auto add = [&](const char* option, std::string_view value) {
    if (!value.empty()) arguments.insert(arguments.end(), {option, std::string(value)});
  };
  add("--version", json::Text(input, "version"));
  add("--policy", json::Text(input, "policy"));
  for (const std::string& channel : json::Texts(input, "channels")) add("--channel", channel);
  if (const json::Value& installed = json::At(input, "installed"); !installed.is_null()) {
    const std::string_view release = json::Text(installed, "release");
    add("--installed", fmt::format("{}@{}{}{}", json::Text(installed, "name"),
                                   json::Text(installed, "version"), release.empty() ? "" : "+", release));
  }
  return arguments;
}

void ExpectDecision(const Finished& run, const json::Value& want) {
  if (const std::string_view error = json::Text(want, "error"); !error.empty()) {
    EXPECT_THAT(run.err, testing::HasSubstr(std::string(select::FixedPart(error))));
    EXPECT_EQ(run.exit_code, select::FixedPart(error) == error ? 1 : 2);
    return;
  }
  ASSERT_EQ(run.exit_code, 0) << run.err;
  const json::Value got = json::Parse(run.out).value();
  EXPECT_EQ(json::Text(got, "bundle.name"), json::Text(want, "bundle"));
  for (const char* field : {"version", "release", "image", "catalog"})
    EXPECT_EQ(json::At(json::At(got, "bundle"), field), json::At(want, field));
  EXPECT_THAT(conditions::FromJson(json::Items(got, "conditions")),
              testing::UnorderedElementsAreArray(conditions::FromJson(json::Items(want, "conditions"))));
}

TEST_F(CliConformanceTest, ResolvesOffline) {
  ForEachCase("resolve", [&](const json::Value& input, const json::Value& want) {
    ExpectDecision(Call(ResolveArguments(input) + CatalogArguments(input)), want);
  });
}

TEST_F(CliConformanceTest, ResolvesThroughTheRpc) {
  LocalResolver resolver;
  ForEachCase("resolve", [&](const json::Value& input, const json::Value& want) {
    resolver.Serve(select::CatalogsOf(input));
    ExpectDecision(Call(ResolveArguments(input) + Arguments{"--server", resolver.address()}), want);
  });
}

Arguments SolveArguments(const json::Value& input) {
  Arguments arguments = {"solve"};
  for (const json::Value& one : json::Items(input, "requests")) {
    const std::string_view channel = json::Text(one, "channel");
    arguments.push_back(
        fmt::format("{}{}{}", json::Text(one, "package"), channel.empty() ? "" : "/", channel));
  }
  for (const json::Value& one : json::Items(input, "installed")) {
    const std::string name(json::Text(one, "name"));
    arguments.push_back(fmt::format("--installed={}@{}", name, select::VersionInName(name)));
  }
  return arguments;
}

void ExpectSolution(const Finished& run, const json::Value& want) {
  ASSERT_EQ(run.exit_code, json::Flag(want, "unsatisfiable") ? 1 : 0) << run.err;
  if (run.exit_code != 0) return;
  const json::Value got = json::Parse(run.out).value();
  std::vector<std::string> names;
  TextMap from;
  for (const json::Value& bundle : json::At(got, "bundles").as_array())
    from[names.emplace_back(json::Text(bundle, "name"))] = json::Text(bundle, "catalog");
  EXPECT_THAT(names, testing::UnorderedElementsAreArray(json::Texts(want, "bundles")));
  EXPECT_THAT(from, testing::IsSupersetOf(json::TextMembers(want, "from")));
}

TEST_F(CliConformanceTest, SolvesOfflineAndThroughTheRpc) {
  LocalResolver resolver;
  ForEachCase("dependencies", [&](const json::Value& input, const json::Value& want) {
    ExpectSolution(Call(SolveArguments(input) + CatalogArguments(input)), want);
    resolver.Serve(select::CatalogsOf(input));
    ExpectSolution(Call(SolveArguments(input) + Arguments{"--server", resolver.address()}), want);
  });
}

TEST_F(CliConformanceTest, Renders) {
  ForEachCase("render", [&](const json::Value& input, const json::Value& want) {
    Arguments arguments = {"render", SharedPath(json::Text(input, "bundle")), "--namespace",
                           std::string(json::Text(input, "namespace"))};
    if (const std::string provider(json::Text(input, "certProvider")); provider != "none")
      arguments.push_back("--cert-provider=" + provider);
    if (const json::Value& config = json::At(input, "config"); !config.is_null())
      arguments.push_back("--config=" + scratch_.Write("config.json", json::Serialize(config)));
    const Finished run = Call(arguments);
    std::string_view error = json::Text(want, "error");
    ASSERT_EQ(run.exit_code, error.empty() ? 0 : 1) << run.err;
    if (error.starts_with(bundle::kTerminal)) error.remove_prefix(bundle::kTerminal.size());
    EXPECT_THAT(run.err, testing::HasSubstr(std::string(error)));
    if (!error.empty()) return;
    const json::Value list = json::Parse(run.out).value();
    const json::Array& items = json::Items(list, "items");
    bundle::ExpectObjects({items.begin(), items.end()}, json::Items(want, "objects"));
  });
}

TEST_F(CliConformanceTest, ChecksCrds) {
  ForEachCase("crd-upgrade", [&](const json::Value& input, const json::Value& want) {
    const Finished run =
        Call({"check-crd", scratch_.Write("old.json", json::Serialize(bundle::OldCrd(input))),
              scratch_.Write("new.json", json::Serialize(bundle::WrittenCrd(input, "new")))});
    ASSERT_EQ(run.exit_code, json::Flag(want, "safe") ? 0 : 1) << run.err;
    const json::Value got = json::Parse(run.out).value();
    std::vector<bundle::CrdProblem> problems;
    for (const json::Value& problem : json::At(got, "problems").as_array())
      problems.push_back(
          {std::string(json::Text(problem, "path")), std::string(json::Text(problem, "message"))});
    bundle::ExpectProblems(problems, want);
  });
}

}  // namespace
}  // namespace chandler::test
