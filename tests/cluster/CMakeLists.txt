chandler_test(cluster_tests
  PRIVATE chandler_aggregate chandler_bundle chandler_controller chandler_preview chandler_proto_status chandler_proto_watcher
    chandler_test_cluster OpenSSL::SSL PkgConfig::httplib)
add_dependencies(cluster_tests chandler chandler-resolver chandler-status chandler-watcher deployment-standin)
