# The way into a project: name this file in CMAKE_PROJECT_TOP_LEVEL_INCLUDES, or call find_package(cuweld).
# The scripts capture raw values and create targets and commands. Every decision on a flag is the program's.
include_guard(GLOBAL)
if(CMAKE_VERSION VERSION_LESS 3.24)
  message(FATAL_ERROR "cuweld needs CMake 3.24 or later, and this is ${CMAKE_VERSION}")
endif()

cmake_policy(PUSH)
cmake_policy(VERSION 3.24)
foreach(_cuweld_part fields toolchain watches module libraries wrap_sources legacy_target claim walk)
  include("${CMAKE_CURRENT_LIST_DIR}/detail/${_cuweld_part}.cmake")
endforeach()
unset(_cuweld_part)

# Cache entries, because they must be seen from every directory.
set(_cuweld_scripts "${CMAKE_CURRENT_LIST_DIR}" CACHE INTERNAL "")
set(_cuweld_state "${CMAKE_BINARY_DIR}/cuweld" CACHE INTERNAL "")
_cuweld_find_program()
_cuweld_start_toolchain()
_cuweld_redirect_find_package()
_cuweld_start_watches()
# Deferred twice, so that it also follows the calls that the project defers.
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL cmake_language DEFER CALL _cuweld_walk)
cmake_policy(POP)
