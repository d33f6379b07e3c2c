chandler_tool(fleet-step PRIVATE chandler_test_cluster)
add_dependencies(fleet-step chandler-resolver chandler-status chandler-watcher deployment-standin)
