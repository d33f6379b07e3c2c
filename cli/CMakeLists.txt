chandler_library(chandler_cli PRIVATE chandler_image chandler_resolver_api PkgConfig::re2 PkgConfig::yaml)
