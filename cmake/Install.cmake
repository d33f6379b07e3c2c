# What `cmake --install` installs, and the Debian package and tarball that CPack makes of it.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(staging "${PROJECT_BINARY_DIR}/staging")
set(share "${CMAKE_INSTALL_DATADIR}")

install(TARGETS chandler chandler-resolver chandler-status chandler-watcher)
install(FILES "${PROJECT_BINARY_DIR}/bin/kubectl-chandler" "${PROJECT_BINARY_DIR}/bin/kubectl_complete-chandler" TYPE BIN)
install(DIRECTORY deploy/helm/chandler/ DESTINATION "${share}/chandler/chart")
install(DIRECTORY docs TYPE DOC)
install(FILES CHANGELOG.md README.md TYPE DOC)

function(chandler_install_completion shell folder name)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:chandler>\" completion ${shell}
    OUTPUT_FILE \"${staging}/${shell}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES "${staging}/${shell}" DESTINATION "${share}/${folder}" RENAME ${name})
endfunction()
chandler_install_completion(bash bash-completion/completions chandler)
chandler_install_completion(fish fish/vendor_completions.d chandler.fish)
chandler_install_completion(zsh zsh/vendor-completions _chandler)

set(proto_dir "${CMAKE_INSTALL_INCLUDEDIR}")
set(config_dir "${share}/cmake/Chandler")
install(DIRECTORY proto/chandler DESTINATION "${proto_dir}")
configure_package_config_file(cmake/ChandlerConfig.cmake.in "${staging}/ChandlerConfig.cmake"
  INSTALL_DESTINATION "${config_dir}" PATH_VARS proto_dir)
write_basic_package_version_file("${staging}/ChandlerConfigVersion.cmake" COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES "${staging}/ChandlerConfig.cmake" "${staging}/ChandlerConfigVersion.cmake" cmake/Stubs.cmake
  DESTINATION "${config_dir}")

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The Chandler maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Lifecycle manager for Kubernetes operators")
set(CPACK_PACKAGE_DESCRIPTION "The chandler command, the three services, the Helm chart and the gRPC contracts.")
set(CPACK_PACKAGE_FILE_NAME "chandler-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
# The umask of whoever builds must not decide who can use the package.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libgrpc++-dev, libprotobuf-dev, protobuf-compiler-grpc")
include(CPack)
