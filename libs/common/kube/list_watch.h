#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

#include "libs/common/kube/client.h"

namespace chandler::kube {

// Takes one object as JSON. An error ends the list or watch.
using ObjectVisitor = std::function<absl::Status(std::string_view json)>;

// Visits every object of one snapshot, a page at a time, and returns the snapshot's resource version.
// OutOfRange means that the snapshot expired between pages: forget what was visited and start again.
absl::StatusOr<std::string> ListAll(Client& client, const Query& query, bool metadata_only,
                                    const ObjectVisitor& visit, const std::stop_token& stop = {});

// These run on the client's thread, so they must not block or call the client.
struct WatchHandlers {
  std::function<void()> on_open;
  ObjectVisitor on_changed;
  ObjectVisitor on_deleted;  // Also for an object that left the selectors.
};

// Reports changes after `resource_version`, which it keeps up to date. OK when the server ends the watch,
// as it does every five to ten minutes; OutOfRange when the version has expired.
absl::Status Watch(Client& client, const Query& query, bool metadata_only, std::string& resource_version,
                   const WatchHandlers& handlers, const std::stop_token& stop);

// A watch of one second that never calls `on_open`. A server accepts a watch before it finds that the
// version has expired, so only a clean end shows that nothing was missed.
absl::Status CatchUp(Client& client, const Query& query, bool metadata_only, std::string& resource_version,
                     const WatchHandlers& handlers, const std::stop_token& stop);

}  // namespace chandler::kube
