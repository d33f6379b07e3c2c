include("${PROJECT_SOURCE_DIR}/cmake/Stubs.cmake")
chandler_stubs("${CMAKE_CURRENT_SOURCE_DIR}" "${CMAKE_CURRENT_BINARY_DIR}")
