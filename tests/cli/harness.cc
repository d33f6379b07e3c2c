#include "tests/cli/harness.h"

#include <cstdlib>

namespace chandler::test {
namespace {

// No command may find the developer's own cluster.
[[maybe_unused]] const bool kHasNoCluster = setenv("KUBECONFIG", "/nonexistent/kubeconfig", 1) == 0 &&
                                            unsetenv("CHANDLER_RESOLVER") == 0 &&
                                            unsetenv("CHANDLER_STATUS") == 0;

}  // namespace

Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string ProgramPath() { return BuildDir() / "bin/chandler"; }

Finished Chandler(const Arguments& arguments, std::string_view input) {
  return Run(Arguments{ProgramPath()} + arguments, input);
}

Finished ChandlerOnTerminal(const Arguments& arguments, const Arguments& settings) {
  return RunOnTerminal(Arguments{"env", "TERM=xterm", "NO_COLOR="} + settings + Arguments{ProgramPath()} +
                       arguments);
}

std::string Scratch::Write(std::string_view name, std::string_view content) const {
  EXPECT_OK(WriteFile(Path(name), content));
  return Path(name);
}

std::string Blob(std::string_view yaml) { return json::Serialize(json::ParseDocument(yaml).value()) + "\n"; }

std::string PackageBlob(std::string_view package, std::string_view default_channel) {
  return Blob(
      fmt::format("{{schema: olm.package, name: '{}', defaultChannel: '{}'}}", package, default_channel));
}

std::string ChannelBlob(std::string_view package, std::string_view name, std::string_view entries_yaml) {
  return Blob(fmt::format("{{schema: olm.channel, package: '{}', name: '{}', entries: {}}}", package, name,
                          entries_yaml));
}

std::string BundleBlob(std::string_view package, std::string_view version, std::string_view changes_yaml) {
  json::Value blob = json::ParseDocument(
                         fmt::format("{{schema: olm.bundle, package: {0}, name: {0}.v{1}, image: "
                                     "'example.invalid/bundle:{1}', properties: "
                                     "[{{type: olm.package, value: {{packageName: {0}, version: '{1}'}}}}]}}",
                                     package, version))
                         .value();
  const json::Value changes = json::ParseDocument(changes_yaml).value();
  for (const auto& change : json::Members(changes)) json::Edit(blob)[change.key()] = change.value();
  return json::Serialize(blob) + "\n";
}

std::string DbCatalog() {
  return PackageBlob("db") +
         ChannelBlob("db", "stable",
                     "[{name: db.v1.0.0}, {name: db.v1.1.0, replaces: db.v1.0.0, skipRange: '<1.1.0'}, "
                     "{name: db.v1.2.0, replaces: db.v1.1.0, skipRange: '>=1.0.0 <1.2.0'}]") +
         ChannelBlob("db", "fast", "[{name: db.v2.0.0, skips: [db.v1.2.0]}]") + BundleBlob("db", "1.0.0") +
         BundleBlob("db", "1.1.0") + BundleBlob("db", "1.2.0") + BundleBlob("db", "2.0.0") +
         Blob(
             "{schema: olm.deprecations, package: db, entries: [{reference: {schema: olm.bundle, name: "
             "db.v1.0.0}, "
             "message: It loses data.}]}");
}

std::string Greeter(std::string_view version) { return SourceDir() / "examples/greeter/bundles" / version; }

LocalResolver::LocalResolver(api::BundlePuller pull)
    : service_(api::MakeResolverService(holder_, std::move(pull))),
      server_(grpc::ServerBuilder()
                  .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port_)
                  .SetMaxReceiveMessageSize(api::kMaxRequestBytes)
                  .RegisterService(service_.get())
                  .BuildAndStart()) {}

}  // namespace chandler::test
