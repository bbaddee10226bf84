include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/snapline")
install(TARGETS snapline EXPORT snapline-targets)
install(DIRECTORY cpp/include/snapline TYPE INCLUDE)
install(EXPORT snapline-targets NAMESPACE snapline:: DESTINATION "${package_dir}")

configure_package_config_file(cpp/cmake/snapline-config.cmake.in snapline-config.cmake
                              INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file(snapline-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/snapline-config.cmake"
              "${PROJECT_BINARY_DIR}/snapline-config-version.cmake" DESTINATION "${package_dir}")
