#pragma once

#include <map>
#include <string>
#include <string_view>

#include "libs/common/json/json.h"
#include "libs/common/kube/client.h"
#include "libs/common/mirror/mirror.h"

namespace chandler::controller {

// The projected fields of `object`, or those at a dotted path, as a tree; null if it has none.
json::Value FieldsOf(const kube::Object& object, std::string_view path = {});

// An entry for metadata.ownerReferences that makes `owner` the controller.
json::Object ControllerReference(const kube::Gvk& gvk, const kube::Object& owner);

// One turn of one key. Writes made through it hold the key's next turn back until the mirrors show them.
class Pass {
 public:
  explicit Pass(kube::Client& client) : client_(&client) {}

  kube::Client& client() const { return *client_; }

  // Sends a write to an object that `mirror` holds, or will hold, and returns it as the mirror will.
  absl::StatusOr<kube::Object> Write(const mirror::Mirror& mirror, kube::Call call);

  // For such a write that was sent by other means.
  void Wrote(const mirror::Store& mirror, const kube::Object& result);

  // These write only if there is a change, fail with Aborted if `object` is out of date, and update it.
  absl::Status SetStatus(const mirror::Mirror& mirror, kube::Object& object, const json::Value& status);
  absl::Status SetFinalizer(const mirror::Mirror& mirror, kube::Object& object, std::string_view finalizer,
                            bool present);

  // Merges `metadata` into the object's, on the same terms.
  absl::Status PatchMetadata(const mirror::Mirror& mirror, kube::Object& object, json::Object metadata);

  // Waits until the mirrors show every write. False if the time runs out first.
  bool AwaitWrites(absl::Duration patience) const;

 private:
  kube::Client* client_;
  std::map<const mirror::Store*, std::string> written_;  // The highest resource version in each.
};

}  // namespace chandler::controller
