# Compiles the contracts, for Chandler and, through ChandlerConfig.cmake, for its clients.

# chandler_stubs(ROOT OUTPUT) makes one library for each package under ROOT/chandler, so that a program builds and
# links only the contracts that it speaks: chandler_proto_NAME, also called Chandler::NAME.
function(chandler_stubs root output)
  file(MAKE_DIRECTORY "${output}")
  foreach(package type watcher resolver status)
    file(GLOB protos CONFIGURE_DEPENDS "${root}/chandler/${package}/v1/*.proto")
    set(sources "")
    set(headers "")
    foreach(proto IN LISTS protos)
      cmake_path(GET proto STEM name)
      set(stem "${output}/chandler/${package}/v1/${name}")
      list(APPEND sources "${stem}.pb.cc" "${stem}.grpc.pb.cc")
      list(APPEND headers "${stem}.pb.h" "${stem}.grpc.pb.h")
    endforeach()
    # Unless the headers are outputs too, their users are not rebuilt in the run that changes them.
    add_custom_command(OUTPUT ${sources} ${headers} DEPENDS ${protos} VERBATIM
      COMMAND protobuf::protoc "-I${root}" "--cpp_out=${output}" "--grpc_out=${output}"
        "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>" ${protos})
    set(target chandler_proto_${package})
    add_library(${target} STATIC EXCLUDE_FROM_ALL ${sources})
    add_library(Chandler::${package} ALIAS ${target})
    target_include_directories(${target} SYSTEM PUBLIC "${output}")
    target_link_libraries(${target} PUBLIC gRPC::grpc++ protobuf::libprotobuf)
    if(NOT package STREQUAL "type")
      target_link_libraries(${target} PUBLIC chandler_proto_type)
    endif()
  endforeach()
endfunction()
