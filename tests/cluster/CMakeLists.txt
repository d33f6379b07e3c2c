chandler_test(cluster_tests PRIVATE chandler_test_cluster PkgConfig::httplib)
