#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "libs/common/json/json.h"

namespace chandler::test {

std::filesystem::path SourceDir();
std::filesystem::path BuildDir();

// Whether the folder of real catalogs, bundles and recorded cases stands beside the checkout.
bool HasShared();

// A path within that folder. One inside an archive ("corpus/bundles/etcd/0.9.4") is unpacked into the
// build folder first. Throws if there is no such path.
std::filesystem::path SharedPath(std::string_view relative);

// The cases of conformance/NAME.jsonl. Throws if they cannot be read.
std::vector<json::Value> ConformanceCases(std::string_view name);

}  // namespace chandler::test

#define SKIP_WITHOUT_SHARED() \
  if (!::chandler::test::HasShared()) GTEST_SKIP() << "../shared is absent"
