chandler_library(chandler_server
  PUBLIC chandler_conditions chandler_kube chandler_proto_type absl::flags
  PRIVATE chandler_json chandler_metrics absl::flags_parse absl::flags_usage gRPC::grpc++_reflection
    PkgConfig::httplib)
