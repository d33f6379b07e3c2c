chandler_tool(benchmarks
  PRIVATE chandler_image chandler_resolver_api chandler_test_registry benchmark::benchmark simdjson::simdjson
    PkgConfig::yaml)
