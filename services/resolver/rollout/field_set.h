#pragma once

#include "libs/common/json/json.h"

namespace chandler::rollout {

// Whether `field_set`, a manager's FieldsV1, still holds every field that `object` declares. Whoever
// changes or removes a field takes it out of the set, so this finds drift without reading the object.
bool CoversDeclaredFields(const json::Value& field_set, const json::Value& object);

// Makes `field_set` hold the fields of `added` too.
void AddFields(const json::Value& added, json::Value& field_set);

// The part of `live` that `field_set` holds. Any other field of it that `declared` has too takes the value
// from there.
json::Value ExtractFields(const json::Value& live, const json::Value& field_set, const json::Value& declared);

}  // namespace chandler::rollout
