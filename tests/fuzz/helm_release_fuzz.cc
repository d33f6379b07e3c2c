#include <cstdlib>

#include "libs/common/base/gzip.h"
#include "services/resolver/controllers/helm_release.h"
#include "services/resolver/rollout/handover.h"

// Any bytes, as a payload or as the text within one, give named objects or an error. Handing over any object
// never throws.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace chandler;
  constexpr size_t kMaxBytes = size_t{1} << 20;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const auto release =
      controllers::DecodeHelmRelease(IsGzip(bytes) ? std::string(bytes) : Gzip(bytes), kMaxBytes);
  if (release.ok() && std::ranges::any_of(release->objects, [](const json::Value& object) {
        return json::Text(object, "metadata.name").empty();
      })) {
    std::abort();
  }
  if (const auto tree = json::Parse(bytes); tree.ok()) {
    controllers::FurtherChunks(*tree).IgnoreError();
    rollout::HandoverPatch(*tree, {"ClusterExtension", "a", "uid"}, {"uid"});
    rollout::AsOlmLeftIt(*tree, *tree);
  }
  return 0;
}
