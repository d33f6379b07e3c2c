chandler_library(chandler_kube PUBLIC chandler_base chandler_http
  PRIVATE chandler_json chandler_metrics simdjson::simdjson)
