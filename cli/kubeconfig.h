#pragma once

#include "cli/command.h"

// The options of the commands that read a cluster.
namespace chandler::cli {

inline const Option kKubeconfig = {
    .name = "--kubeconfig",
    .value = "FILE",
    .help = "Default: $KUBECONFIG, then the pod's account, then ~/.kube/config",
    .takes_path = true};
inline const Option kContext = {
    .name = "--context", .value = "NAME", .help = "The kubeconfig's context, if not the current one"};

}  // namespace chandler::cli
