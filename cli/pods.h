#pragma once

#include "cli/cluster.h"

namespace chandler::cli {

inline const Option kChandlerNamespace = {
    .name = "--chandler-namespace",
    .value = "NAME",
    .help = "Where Chandler runs; default: $CHANDLER_NAMESPACE, then chandler-system",
    .for_cluster = true};

struct PodPort {
  kube::Ref pod;
  int64_t port = 0;
};

// The ready pods behind the Service of a `component` such as "resolver"; at least one. Anyone who has a
// namespace can make such a Service, so one outside Chandler's namespace is only named in the error.
absl::StatusOr<std::vector<PodPort>> FindPods(const Invocation& invocation, kube::Client& client,
                                              std::string_view component);

}  // namespace chandler::cli
