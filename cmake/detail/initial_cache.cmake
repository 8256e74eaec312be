# `cuweld build` passes this with -C, after the user's arguments, to add cuweld.cmake to their top-level includes.
get_filename_component(_cuweld_entry "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
set(_cuweld_includes ${CMAKE_PROJECT_TOP_LEVEL_INCLUDES})
list(FILTER _cuweld_includes EXCLUDE REGEX "/cuweld/cmake/cuweld\\.cmake$")
list(APPEND _cuweld_includes "${_cuweld_entry}/cuweld.cmake")
set(CMAKE_PROJECT_TOP_LEVEL_INCLUDES "${_cuweld_includes}" CACHE STRING "Included by the first project()" FORCE)

if(NOT CMAKE_PROJECT_INCLUDE_BEFORE OR CMAKE_PROJECT_INCLUDE_BEFORE MATCHES "/detail/before_project\\.cmake$")
  set(CMAKE_PROJECT_INCLUDE_BEFORE "${CMAKE_CURRENT_LIST_DIR}/before_project.cmake" CACHE INTERNAL "")
endif()
