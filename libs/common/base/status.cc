#include "libs/common/base/status.h"

namespace chandler {

absl::Status Prefixed(std::string_view context, const absl::Status& status) {
  if (status.ok()) return status;
  absl::Status prefixed(status.code(), fmt::format("{}: {}", context, status));
  status.ForEachPayload(
      [&](absl::string_view type, const absl::Cord& payload) { prefixed.SetPayload(type, payload); });
  return prefixed;
}

}  // namespace chandler
