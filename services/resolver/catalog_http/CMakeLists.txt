chandler_library(chandler_catalog_http
  PUBLIC chandler_catalog chandler_server
  PRIVATE chandler_metrics PkgConfig::httplib PkgConfig::re2)
