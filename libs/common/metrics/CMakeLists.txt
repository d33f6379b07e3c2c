chandler_library(chandler_metrics PUBLIC chandler_base PkgConfig::prometheus)
