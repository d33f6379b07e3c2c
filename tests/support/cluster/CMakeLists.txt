chandler_library(chandler_test_cluster PUBLIC chandler_test_registry chandler_conditions chandler_kube chandler_rollout
  chandler_test_base GTest::gmock gRPC::grpc++)
target_compile_options(chandler_test_cluster PRIVATE -O0)
