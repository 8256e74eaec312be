cmake_minimum_required(VERSION 3.24)
project(cuweld VERSION 0.1.0 LANGUAGES CXX)

option(CUWELD_TESTS "Build the unit tests" OFF)
option(CUWELD_WERROR "Treat warnings as errors" OFF)
option(CUWELD_UNITY "Compile each folder as one unit, which is quickest for a full build" ON)
option(CUWELD_FUZZ "Build the fuzzers; needs clang" OFF)
set(CUWELD_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_UNITY_BUILD ${CUWELD_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

if(CUWELD_FUZZ)
  set(CUWELD_SANITIZE address,undefined,fuzzer-no-link)
  add_subdirectory(fuzz)
endif()
add_subdirectory(src)

# The build tree has the installed tree's shape, so the program finds its data the same way in both.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/cuweld")
file(GLOB data_folders CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/cmake" "${PROJECT_SOURCE_DIR}/share/*")
foreach(folder IN LISTS data_folders)
  cmake_path(GET folder FILENAME name)
  file(CREATE_LINK "${folder}" "${PROJECT_BINARY_DIR}/share/cuweld/${name}" SYMBOLIC)
  install(DIRECTORY "${folder}" DESTINATION share/cuweld USE_SOURCE_PERMISSIONS)
endforeach()

file(GLOB packaging CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/packaging/*.cmake")
foreach(part IN LISTS packaging)
  include("${part}")
endforeach()
