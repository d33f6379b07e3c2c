#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

#include <absl/time/time.h>

#include "libs/common/base/status.h"
#include "libs/common/base/text.h"
#include "libs/common/http/client.h"
#include "libs/common/kube/names.h"

namespace chandler::kube {

// Somebody as the API server knows them.
struct User {
  std::string name;
  std::string uid;
  std::vector<std::string> groups;
  std::map<std::string, std::vector<std::string>> extra;
};

// None for a user without a name.
http::HeaderList ImpersonationHeaders(const User& user);

// One request to the API server. Make it with a function below, then adjust it.
struct Call {
  std::string method;
  Ref ref;
  bool to_collection = false;  // `ref.name` is not part of the path.
  std::string subresource;     // Such as "status".
  TextMap query;
  std::string content_type;
  std::string body;
  bool metadata_only = false;  // Asks for the reply without its content; a server may send it anyway.
  bool version_only =
      false;         // Asks for a reply with no more than the resource version, not even annotations.
  User impersonate;  // Nobody, without a name.
  absl::Duration timeout = absl::Seconds(65);  // Just past the API server's own limit.
  std::stop_token stop;
  std::function<absl::Status(std::string_view)> on_data;  // As in http::Request.

  bool IsWrite() const { return method != "GET"; }
};

// A set of objects to list or watch.
struct Query {
  Gvk gvk;
  std::string ns;  // Empty means all.
  std::string label_selector;
  std::string field_selector;

  auto operator<=>(const Query&) const = default;
};

Call Get(Ref ref);
Call GetMetadata(Ref ref);
Call List(const Query& query, bool metadata_only);
Call Create(Ref ref, std::string body);
Call Replace(Ref ref, std::string body);
Call MergePatch(Ref ref, std::string patch);
Call JsonPatch(Ref ref, std::string patch);

// Server-side apply that takes fields from other managers. `body` is the manager's whole intent.
Call Apply(Ref ref, std::string body, std::string field_manager);

// Deletes in the background, and only the object with that uid and, if given, that version.
Call Delete(Ref ref, std::string_view uid, std::string_view resource_version = {});

// As the resourceVersion of an apply, this makes it create the object or fail with Aborted: no stored
// object has this version, and a version does not stop an apply from creating.
inline constexpr std::string_view kOnlyIfAbsent = "1";

}  // namespace chandler::kube
