chandler_library(chandler_validate PUBLIC chandler_catalog PRIVATE chandler_json PkgConfig::re2 simdjson::simdjson)
