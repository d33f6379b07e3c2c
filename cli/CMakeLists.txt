chandler_library(chandler_cli
  PRIVATE chandler_aggregate chandler_image chandler_kube chandler_resolver_api chandler_solve PkgConfig::re2 PkgConfig::yaml)
