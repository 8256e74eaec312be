# Passed with -C to learn the build folder of a preset, which CMake has no option to print.
message(FATAL_ERROR "\n  cuweld-build-folder=${CMAKE_BINARY_DIR}\n")
