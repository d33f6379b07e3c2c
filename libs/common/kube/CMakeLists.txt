chandler_library(chandler_kube PUBLIC chandler_base chandler_http chandler_json
  PRIVATE chandler_metrics simdjson::simdjson)
