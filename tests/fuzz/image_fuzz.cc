#include <cstdlib>

#include "libs/common/base/files.h"
#include "services/resolver/image/challenge.h"
#include "services/resolver/image/credentials.h"
#include "services/resolver/image/registries.h"
#include "services/resolver/image/unpacker.h"

// Any text is tried as a reference, a challenge, credentials, registries.conf and a layer. A reference
// survives printing, and no link of an unpacked layer leads out of its folder.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace image = chandler::image;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (const auto reference = image::ParseReference(text); reference.ok()) {
    if (image::ParseReference(reference->ToString()) != reference) std::abort();
  }
  image::ParseChallenges(text);
  const image::Reference sample = {.registry = "a.test", .repository = "b/c", .tag = "d"};
  if (image::Keyring keyring; keyring.Add(text).ok()) keyring.Find(sample);
  if (image::Registries registries; registries.Add(text).ok()) registries.SourcesOf(sample).IgnoreError();

  const chandler::TempDir scratch = chandler::TempDir::Create().value();
  const std::filesystem::path result = std::filesystem::canonical(scratch.path()) / "result";
  if (!chandler::WriteFile(scratch.path() / "layer", text).ok()) std::abort();
  image::Unpacker unpacker("/", scratch.path(), {.expanded_bytes = 1 << 20, .entries = 1000}, {});
  if (!unpacker.AddLayer(scratch.path() / "layer").ok()) return 0;
  for (const image::InventoryItem& item : unpacker.Finish(result).value_or(image::Inventory())) {
    if (!weakly_canonical(result / item.path).native().starts_with(result.native())) std::abort();
  }
  return 0;
}
