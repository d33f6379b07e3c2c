option(CHANDLER_FUZZ "Build the libFuzzer programs; the fuzz preset also instruments the libraries" OFF)

set(fuzzed chandler_bundle chandler_controllers chandler_image chandler_json chandler_select chandler_selector
  chandler_version)

# Every build compiles the targets, so that they keep up with the code. To share one unity file, each
# gives its entry point another name.
add_library(fuzz_targets OBJECT)
chandler_configure_target(fuzz_targets PRIVATE ${fuzzed})
target_compile_options(fuzz_targets PRIVATE -O0)
set_target_properties(fuzz_targets PROPERTIES
  UNITY_BUILD_UNIQUE_ID FUZZ_ENTRY
  UNITY_BUILD_CODE_BEFORE_INCLUDE "#define LLVMFuzzerTestOneInput FUZZ_ENTRY")

if(CHANDLER_FUZZ)
  file(GLOB sources CONFIGURE_DEPENDS *_fuzz.cc)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(${name} "${source}")
    target_link_libraries(${name} PRIVATE ${fuzzed})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/testbin")
  endforeach()
endif()
