#pragma once

#include "libs/common/json/json.h"

namespace chandler::test {

// What a recorded case asks of Chandler; null if it leaves the answer open.
inline const json::Value& Expectation(const json::Value& recorded) {
  return json::At(recorded, json::At(recorded, "differs").is_null() ? "expect" : "chandler");
}

}  // namespace chandler::test
