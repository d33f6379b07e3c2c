# Each function makes one target from the .cc files of the calling folder. A folder compiles as one
# unity file, because parsing the libraries' headers costs more than parsing ours; so names in
# anonymous namespaces must be unique within a folder.

function(chandler_configure_target name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE")
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  target_sources(${name} PRIVATE ${sources})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_compile_options(${name} PRIVATE -Wall -Wextra -Wno-missing-field-initializers -ffunction-sections
    -fdata-sections $<$<CXX_COMPILER_ID:Clang>:-Wthread-safety -Wreserved-identifier -Wshadow>)
  target_link_options(${name} PRIVATE LINKER:--as-needed LINKER:--gc-sections)
  target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  get_target_property(type ${name} TYPE)
  if(CHANDLER_TSAN AND type STREQUAL EXECUTABLE)
    target_link_libraries(${name} PRIVATE chandler_tsan_locks)
    # The locks find the library's definitions by name at run time.
    target_link_options(${name} PRIVATE -rdynamic LINKER:--no-as-needed)
  endif()
endfunction()

# chandler_library(NAME [PUBLIC targets...] [PRIVATE targets...])
function(chandler_library name)
  add_library(${name} STATIC)
  chandler_configure_target(${name} ${ARGN})
endfunction()

# chandler_program(NAME PRIVATE targets...) builds bin/NAME.
function(chandler_program name)
  add_executable(${name})
  chandler_configure_target(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endfunction()

# chandler_tool(NAME PRIVATE targets...) builds testbin/NAME, a program that only developers run.
function(chandler_tool name)
  add_executable(${name})
  chandler_configure_target(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/testbin")
endfunction()

# chandler_test(NAME PRIVATE targets...) builds testbin/NAME and registers it with CTest.
function(chandler_test name)
  chandler_tool(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE chandler_test_base GTest::gmock_main "${RAPIDCHECK_LIBRARY}")
  # Test code gains nothing from the optimiser, and compiles in half the time without it.
  target_compile_options(${name} PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

# chandler_embed(TARGET NAME FILE) lets TARGET write `#include "NAME.inc"` for FILE as a string literal.
function(chandler_embed target name path)
  file(READ "${path}" content)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(CONFIGURE OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.inc"
    CONTENT "R\"embedded(@content@)embedded\"\n" @ONLY)
  target_include_directories(${target} SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/embedded")
endfunction()
