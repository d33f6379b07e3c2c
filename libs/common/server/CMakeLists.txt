chandler_library(chandler_server
  PUBLIC chandler_access chandler_conditions chandler_kube chandler_proto_type absl::flags
  PRIVATE chandler_json chandler_metrics absl::flags_parse absl::flags_usage gRPC::grpc++_reflection
    OpenSSL::SSL PkgConfig::httplib)

# Linked whole, since nothing refers to it: it registers itself with reflection.
add_custom_command(OUTPUT health.pb.cc DEPENDS health.proto
  COMMAND protobuf::protoc "-I${CMAKE_CURRENT_SOURCE_DIR}" --cpp_out=. health.proto)
add_library(chandler_proto_health STATIC health.pb.cc)
target_link_libraries(chandler_proto_health PRIVATE protobuf::libprotobuf)
target_link_libraries(chandler_server PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,chandler_proto_health>")
