chandler_tool(benchmarks
  PRIVATE chandler_controllers chandler_proto_status chandler_resolver_api chandler_test_cluster benchmark::benchmark
    simdjson::simdjson PkgConfig::yaml)
add_dependencies(benchmarks chandler-resolver chandler-status chandler-watcher deployment-standin)
