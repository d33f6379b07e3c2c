chandler_library(chandler_test_registry
  PUBLIC chandler_http chandler_json chandler_test_base
  PRIVATE LibArchive::LibArchive)
