#pragma once

#include <span>
#include <string>
#include <vector>

#include "services/resolver/select/catalogs.h"
#include "services/resolver/version/range.h"

// The parts that deciding and diagnosing share. Not for use outside this folder.
namespace chandler::select {

// One selected catalog's copy of the requested package.
struct Source {
  const Catalog* catalog = nullptr;
  const catalog::Package* package = nullptr;  // Null or broken only if the source is unreadable.
  std::vector<const catalog::Bundle*> survivors;
};

// What a bundle must pass. A part that is empty or null passes everything.
struct Filter {
  std::span<const std::string> channels;
  const version::Range* range = nullptr;

  // Passes this version itself, and bundles with an edge from it in `channels`.
  const version::Version* installed_version = nullptr;
  std::string_view installed_name;

  // In the package's order, which is best first.
  std::vector<const catalog::Bundle*> Apply(const catalog::Package& package) const;
};

}  // namespace chandler::select
