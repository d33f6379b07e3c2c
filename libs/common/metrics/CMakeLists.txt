chandler_library(chandler_metrics PUBLIC PkgConfig::prometheus)
