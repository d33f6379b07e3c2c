#include "tests/cluster/command_fixture.h"

#include <fmt/ranges.h>

namespace chandler::test {

CommandTest::Words CommandTest::Environment(const Words& settings) {
  Words line = {"env",
                "KUBECONFIG=" + ClusterEnv("KUBECONFIG"),
                "CHANDLER_SERVER_CA=" + ClusterEnv("CHANDLER_SERVER_CA"),
                "CHANDLER_RESOLVER=",
                "CHANDLER_STATUS=",
                "CHANDLER_NAMESPACE=",
                "no_proxy=*",
                "TERM=xterm",
                "NO_COLOR=1"};
  line.insert(line.end(), settings.begin(), settings.end());
  return line;
}

CommandTest::Words CommandTest::CommandLine(const Words& arguments, const Words& settings) {
  Words line = Environment(settings);
  line.push_back(BuildDir() / "bin/chandler");
  line.insert(line.end(), arguments.begin(), arguments.end());
  return line;
}

Finished CommandTest::Command(const Words& arguments, const Words& settings) {
  return test::Run(CommandLine(arguments, settings));
}

Finished CommandTest::CommandOnTerminal(const Words& arguments, std::string_view typed) {
  return RunOnTerminal(CommandLine(arguments, {}), typed);
}

std::string CommandTest::KubeconfigWith(std::string_view user, std::string_view cluster) const {
  json::Value config = Yaml(ReadFile(ClusterEnv("KUBECONFIG")).value());
  json::Edit(config.at("users").at(0))["user"] = Yaml(user);
  const json::Value changes = Yaml(cluster);
  for (const auto& change : json::Members(changes))
    json::Edit(config.at("clusters").at(0), "cluster")[change.key()] = change.value();
  const std::string path = scratch.path() / "kubeconfig";
  EXPECT_OK(WriteFile(path, json::Serialize(config)));
  return path;
}

void CommandTest::GrantGroup(std::string_view rules) const {
  EXPECT_OK(Apply(fmt::format(R"(
{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: {0}-group}}, rules: {1}}}
---
{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {{name: {0}-group}},
  roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {0}-group}},
  subjects: [{{apiGroup: rbac.authorization.k8s.io, kind: Group, name: {0}}}]}})",
                              name, rules)));
}

void CommandTest::TearDown() {
  for (const char* kind : {"ClusterRole", "ClusterRoleBinding"})
    EXPECT_OK(DeleteObject({{"rbac.authorization.k8s.io", "v1", kind}, "", name + "-group"}));
  EXPECT_OK(DeleteObject(Extension()));  // One that a command made lacks the test's label.
  EXPECT_TRUE(AwaitGone(Extension()));
  ExtensionTest::TearDown();
}

testing::AssertionResult Ended(const Finished& run, int code, std::string_view part) {
  if (run.exit_code == code && (run.out + run.err).find(part) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "exit " << run.exit_code << "\nout: " << run.out
                                     << "\nerr: " << run.err;
}

}  // namespace chandler::test
