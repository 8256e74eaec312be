# find_package(cuweld) finds share/cuweld/cmake/cuweldConfig.cmake; this puts its version beside it.
include(CMakePackageConfigHelpers)
write_basic_package_version_file("${PROJECT_BINARY_DIR}/cuweldConfigVersion.cmake"
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES "${PROJECT_BINARY_DIR}/cuweldConfigVersion.cmake" DESTINATION share/cuweld/cmake)
