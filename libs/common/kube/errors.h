#pragma once

#include <string_view>

#include "libs/common/base/status.h"

namespace chandler::kube {

// Turns a failure from the API server into a status that keeps the server's message:
//   NotFound            no such object, or no such namespace
//   Unimplemented       no such kind
//   AlreadyExists       a create met an object
//   Aborted             a version or uid precondition failed
//   OutOfRange          a list or watch position has expired
//   InvalidArgument     the request or object was refused
//   Unauthenticated, PermissionDenied, ResourceExhausted (429), Unavailable (anything else)
absl::Status ApiError(int http_code, std::string_view body);

// Whether the object is certainly not there.
inline bool IsGone(const absl::Status& status) {
  return absl::IsNotFound(status) || absl::IsUnimplemented(status);
}

}  // namespace chandler::kube
