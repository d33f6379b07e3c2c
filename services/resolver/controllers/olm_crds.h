#pragma once

#include "libs/common/json/json.h"

namespace chandler::controllers {

// Our CRD, made to admit everything that OLM v1's CRD `live` does: it keeps that one's other fields and
// versions, and has no tighter bounds. FailedPrecondition if the result fails the CRD safety check.
absl::StatusOr<json::Value> WidenOlmCrd(const json::Value& live, json::Value ours);

}  // namespace chandler::controllers
