#pragma once

#include "libs/common/base/files.h"
#include "tests/support/cluster/cluster.h"

namespace chandler::test {

// How often `text` is in the log of a process of the test cluster, over all its lives.
inline size_t CountInLog(const std::string& process, std::string_view text) {
  const std::string log = ReadFile(ClusterDir() / (process + ".log")).value();
  size_t count = 0;
  for (size_t at = log.find(text); at != std::string::npos; at = log.find(text, at + 1)) ++count;
  return count;
}

}  // namespace chandler::test
