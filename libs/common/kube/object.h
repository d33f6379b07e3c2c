#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/time/time.h>

#include "libs/common/base/status.h"
#include "libs/common/base/text.h"
#include "libs/common/kube/names.h"

namespace chandler::kube {

struct OwnerReference {
  std::string api_version;
  std::string kind;
  std::string name;
  std::string uid;
  bool controller = false;
};

// An object's metadata, and the part of the rest that a Projection asked for.
struct Object {
  std::string name;
  std::string ns;
  std::string uid;
  std::string resource_version;
  int64_t generation = 0;
  absl::Time created;
  std::optional<absl::Time> deleted;  // Set while the object waits for its finalizers.
  TextMap labels;
  TextMap annotations;
  std::vector<std::string> finalizers;
  std::vector<OwnerReference> owners;
  std::string fields;          // A JSON object; empty if none of the fields exist.
  std::string managed_fields;  // FieldsV1 as JSON; empty if the manager owns nothing.

  bool HasFinalizer(std::string_view finalizer) const;
  bool IsOwnedBy(std::string_view owner_uid) const;
  // Null if no owner is the controller.
  const OwnerReference* Controller() const;
};

using ObjectPtr = std::shared_ptr<const Object>;

// What to keep of an object besides its metadata.
struct Projection {
  std::vector<std::string> fields;  // Dotted paths, which do not enter lists.
  std::string field_manager;        // Keep what this manager owns through server-side apply.

  auto operator<=>(const Projection&) const = default;
};

// Reads an object as the API server sends it.
absl::StatusOr<Object> ReadObject(std::string_view json, const Projection& projection = {});

}  // namespace chandler::kube
