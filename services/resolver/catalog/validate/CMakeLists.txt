chandler_library(chandler_validate PUBLIC chandler_catalog PRIVATE chandler_bundle PkgConfig::re2 simdjson::simdjson)
