#pragma once

#include "libs/common/base/files.h"
#include "tests/cluster/extension_fixture.h"
#include "tests/support/base/paths.h"
#include "tests/support/base/process.h"

namespace chandler::test {

// Runs bin/chandler with the test cluster as its only one.
class CommandTest : public ExtensionTest {
 protected:
  using Words = std::vector<std::string>;

  // The start of a command line. `settings` are more variables, as "NAME=VALUE".
  static Words Environment(const Words& settings = {});
  static Finished Command(const Words& arguments, const Words& settings = {});
  // On a pseudo-terminal, with both streams in `out`.
  static Finished CommandOnTerminal(const Words& arguments, std::string_view typed);

  // Writes a kubeconfig for the cluster and returns its path. Both arguments are YAML; the second is merged.
  std::string KubeconfigWith(std::string_view user, std::string_view cluster = "{}") const;

  // Gives the group named after the test these RBAC rules, in YAML, until the test ends.
  void GrantGroup(std::string_view rules) const;

  void TearDown() override;

  const TempDir scratch = TempDir::Create().value();

 private:
  static Words CommandLine(const Words& arguments, const Words& settings);
};

// Whether it exited with `code`, and has `part` in either stream.
testing::AssertionResult Ended(const Finished& run, int code, std::string_view part = "");

}  // namespace chandler::test
