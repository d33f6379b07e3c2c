chandler_library(chandler_test_base PUBLIC chandler_base chandler_json)
target_compile_definitions(chandler_test_base PRIVATE
  CHANDLER_SOURCE_DIR="${PROJECT_SOURCE_DIR}" CHANDLER_BUILD_DIR="${PROJECT_BINARY_DIR}")
