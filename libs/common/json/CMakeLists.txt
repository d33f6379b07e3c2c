chandler_library(chandler_json PUBLIC chandler_base Boost::json PRIVATE simdjson::simdjson PkgConfig::yaml)
