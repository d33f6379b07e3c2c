#pragma once

#include <grpcpp/grpcpp.h>

#include "libs/common/base/files.h"
#include "libs/common/json/documents.h"
#include "services/resolver/api/service.h"
#include "tests/support/base/matchers.h"
#include "tests/support/base/paths.h"
#include "tests/support/base/process.h"

namespace chandler::test {

using Arguments = std::vector<std::string>;

Arguments operator+(Arguments first, const Arguments& second);

std::string ProgramPath();

// Runs bin/chandler.
Finished Chandler(const Arguments& arguments, std::string_view input = {});

// The same on a pseudo-terminal, with both streams in `out`. `settings` are "NAME=VALUE".
Finished ChandlerOnTerminal(const Arguments& arguments, const Arguments& settings = {});

// A folder of files for one test.
class Scratch {
 public:
  std::string Path(std::string_view name) const { return folder_.path() / name; }
  // Returns the file's path.
  std::string Write(std::string_view name, std::string_view content) const;

 private:
  TempDir folder_ = TempDir::Create().value();
};

// One line of JSON each, so that tests can count lines.
std::string PackageBlob(std::string_view package, std::string_view default_channel = "stable");
std::string ChannelBlob(std::string_view package, std::string_view name, std::string_view entries_yaml);
std::string BundleBlob(std::string_view package, std::string_view version,
                       std::string_view changes_yaml = "{}");
std::string Blob(std::string_view yaml);

// The package "db", with 1.0.0 (deprecated), 1.1.0, 1.2.0 and, in another channel, 2.0.0.
std::string DbCatalog();

// A bundle of examples/greeter.
std::string Greeter(std::string_view version);

// ResolverService on a loopback port of this process.
class LocalResolver {
 public:
  explicit LocalResolver(api::BundlePuller pull = {});

  void Serve(std::vector<select::Catalog> catalogs) { holder_.Set(std::move(catalogs)); }
  std::string address() const { return fmt::format("127.0.0.1:{}", port_); }

 private:
  select::CatalogHolder holder_;
  int port_ = 0;
  std::unique_ptr<grpc::Service> service_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace chandler::test
