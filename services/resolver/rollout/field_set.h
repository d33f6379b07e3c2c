#pragma once

#include "libs/common/json/json.h"

namespace chandler::rollout {

// Whether `field_set`, a manager's FieldsV1, still holds every field that `object` declares. Whoever
// changes or removes a field takes it out of the set, so this finds drift without reading the object.
bool CoversDeclaredFields(const json::Value& field_set, const json::Value& object);

}  // namespace chandler::rollout
