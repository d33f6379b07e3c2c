chandler_library(chandler_catalog PUBLIC chandler_base chandler_version absl::node_hash_map
  PRIVATE chandler_json simdjson::simdjson ZLIB::ZLIB)
