#include <cstdlib>

#include "services/resolver/version/catalog_range.h"
#include "services/resolver/version/range.h"

// Any text is tried as both kinds of range and as a version. A version must lie in the range that spells it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace version = chandler::version;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const auto parsed = version::ParseWithRelease(text);
  const version::Version tried = parsed.value_or(version::Version{{1, 2, 3}, "rc.1"});
  const auto range = version::Range::Parse(text);
  const auto catalog_range = version::CatalogRange::Parse(text);
  const bool in_range = range.ok() && range->Contains(tried);
  const bool in_catalog_range = catalog_range.ok() && catalog_range->Contains(tried);
  if (parsed.ok() && size <= version::Range::kMaxBytes && !in_range) std::abort();
  if (parsed.ok() && text.find('x') == std::string_view::npos && !in_catalog_range) std::abort();
  return 0;
}
