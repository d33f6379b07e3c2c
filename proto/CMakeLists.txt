# One library for each package, so that a service links only the contracts that it speaks.
function(chandler_proto package)
  file(GLOB protos CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" chandler/${package}/v1/*.proto)
  if(NOT protos)
    return()
  endif()
  list(TRANSFORM protos REPLACE "\\.proto$" ".pb.cc" OUTPUT_VARIABLE messages)
  list(TRANSFORM protos REPLACE "\\.proto$" ".grpc.pb.cc" OUTPUT_VARIABLE stubs)
  # Unless the headers are outputs too, their users are not rebuilt in the run that changes them.
  set(headers ${messages} ${stubs})
  list(TRANSFORM headers REPLACE "\\.cc$" ".h")
  add_custom_command(OUTPUT ${messages} ${stubs} ${headers}
    COMMAND protobuf::protoc -I. "--cpp_out=${CMAKE_CURRENT_BINARY_DIR}" "--grpc_out=${CMAKE_CURRENT_BINARY_DIR}"
      "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>" ${protos}
    DEPENDS ${protos} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  add_library(chandler_proto_${package} STATIC ${messages} ${stubs})
  target_include_directories(chandler_proto_${package} SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_libraries(chandler_proto_${package} PUBLIC gRPC::grpc++ protobuf::libprotobuf ${ARGN})
endfunction()

chandler_proto(type)
chandler_proto(watcher chandler_proto_type)
chandler_proto(resolver chandler_proto_type)
chandler_proto(status chandler_proto_type)
