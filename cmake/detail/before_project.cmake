# A preset or the project itself may have replaced the list of top-level includes. A second mention does no harm.
if(NOT COMMAND _cuweld_walk)
  get_filename_component(_cuweld_entry "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
  list(APPEND CMAKE_PROJECT_TOP_LEVEL_INCLUDES "${_cuweld_entry}/cuweld.cmake")
endif()
