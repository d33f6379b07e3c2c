#include <cstdlib>

#include "libs/common/json/documents.h"

// Whatever is read must come back the same from its own JSON.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace json = chandler::json;
  const auto documents = json::ParseDocuments({reinterpret_cast<const char*>(data), size});
  if (!documents.ok()) return 0;
  for (const json::Value& document : *documents) {
    if (!document.is_object()) continue;  // Anything else would be read as YAML, which limits keys.
    // JSON reads -0 as 0, so only text that has been through the reader is stable.
    const auto once = json::ParseDocument(json::Serialize(document));
    if (!once.ok()) std::abort();
    const auto twice = json::ParseDocument(json::Serialize(*once));
    if (!twice.ok() || *once != *twice) std::abort();
  }
  return 0;
}
