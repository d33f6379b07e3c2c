chandler_library(chandler_cli
  PRIVATE chandler_aggregate chandler_image chandler_kube chandler_migrate chandler_proto_status chandler_resolver_api chandler_rollout
    chandler_solve chandler_tunnel PkgConfig::re2 PkgConfig::yaml)
