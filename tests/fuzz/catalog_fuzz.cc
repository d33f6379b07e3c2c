#include <cstdlib>

#include "libs/common/base/files.h"
#include "services/resolver/catalog/ignore.h"
#include "services/resolver/select/resolve.h"

// Any text is tried as ignore patterns and as a catalog, in which each package must resolve or say why not.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace catalog = chandler::catalog;
  namespace select = chandler::select;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  catalog::IgnoreRules rules;
  rules.Add("a/", text);
  rules.Ignores("a/b/c.yaml");
  if (rules.Ignores("elsewhere")) std::abort();

  static const chandler::TempDir folder = chandler::TempDir::Create().value();
  if (!chandler::WriteFile(folder.path() / "catalog", text).ok()) std::abort();
  const auto snapshot = catalog::Snapshot::Load(folder.path());
  if (!snapshot.ok()) return 0;
  const select::CatalogList catalogs({{.name = "c", .snapshot = *snapshot}});
  for (const catalog::Package& package : (*snapshot)->packages()) {
    const select::Request request{
        .package = std::string(package.name), .range = "1.x", .installed = select::Installed{"a", "1.0.0"}};
    const select::Decision decision = select::Resolve(request, catalogs);
    if (decision.failure ? Explain(request, *decision.failure).empty() : !decision.winner()->version)
      std::abort();
  }
  return 0;
}
