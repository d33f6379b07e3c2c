#include <cstdlib>

#include "libs/common/json/json.h"
#include "libs/common/selector/selector.h"

// A selector from text or from JSON must print as text that means the same.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using chandler::selector::Selector;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const auto tree = chandler::json::Parse(text);
  const auto first = tree.ok() ? Selector::FromJson(*tree) : Selector::Parse(text);
  if (!first.ok()) return 0;
  const auto second = Selector::Parse(first->ToText());
  const chandler::TextMap labels = {{"a", "1"}, {"b", ""}};
  if (!second.ok() || second->ToText() != first->ToText() ||
      second->Matches(labels) != first->Matches(labels)) {
    std::abort();
  }
  return 0;
}
