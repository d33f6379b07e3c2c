chandler_test(fault_tests PRIVATE chandler_test_cluster)
add_dependencies(fault_tests chandler-resolver chandler-status chandler-watcher deployment-standin)
# Its cluster has the same folder as that of cluster_tests.
set_tests_properties(fault_tests PROPERTIES RUN_SERIAL ON)
