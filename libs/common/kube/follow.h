#pragma once

#include <stop_token>
#include <string_view>

#include "libs/common/kube/client.h"

namespace chandler::kube {

// Hears what happens to a set of objects. Calls never overlap, and only AwaitKind may block.
class Follower {
 public:
  virtual ~Follower() = default;

  // A list is OnListStart, OnListed for each object, then OnListEnd. One that fails has no end.
  virtual void OnListStart() {}
  virtual absl::Status OnListed(std::string_view json) { return OnChanged(json); }
  virtual void OnListEnd(std::string_view /*resource_version*/) {}

  virtual void OnWatching() {}
  virtual absl::Status OnChanged(std::string_view json) = 0;
  virtual absl::Status OnDeleted(std::string_view json) = 0;

  // Changes are being missed until the next OnListEnd or OnWatching.
  virtual void OnFailure(const absl::Status& /*cause*/) {}

  // The kind does not exist. Returns when it is worth asking again, or on `stop`.
  virtual void AwaitKind(const std::stop_token& stop);
};

// Lists, then watches, and lists again whenever the watch's position expires, until `stop`.
void Follow(Client& client, const Query& query, bool metadata_only, Follower& follower,
            const std::stop_token& stop);

}  // namespace chandler::kube
