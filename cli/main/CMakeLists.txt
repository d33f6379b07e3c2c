chandler_program(chandler PRIVATE chandler_cli)

# The names under which kubectl looks for a plugin and for its completion.
foreach(name kubectl-chandler kubectl_complete-chandler)
  add_custom_command(TARGET chandler POST_BUILD
    COMMAND "${CMAKE_COMMAND}" -E create_symlink chandler "${PROJECT_BINARY_DIR}/bin/${name}")
endforeach()
