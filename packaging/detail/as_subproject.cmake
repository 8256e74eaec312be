# Under FetchContent or add_subdirectory. The outer project needs the program while it configures, so the program is
# built now, on its own, for this machine and without that project's flags.
if(NOT CUWELD_EXECUTABLE)
  set(prefix "${CMAKE_CURRENT_BINARY_DIR}/installed")
  set(scratch "${CMAKE_CURRENT_BINARY_DIR}/program")
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  message(STATUS "cuweld: building the program; the first time takes minutes")
  execute_process(COMMAND "${CMAKE_COMMAND}" -S "${CMAKE_CURRENT_SOURCE_DIR}" -B "${scratch}"
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-O2 OUTPUT_QUIET RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "cuweld lacks a library. This installs them: ${CMAKE_CURRENT_SOURCE_DIR}/tools/setup build")
  endif()
  execute_process(COMMAND "${CMAKE_COMMAND}" --build "${scratch}" -j ${cores} OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND "${CMAKE_COMMAND}" --install "${scratch}" --prefix "${prefix}"
    OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  include("${prefix}/share/cuweld/cmake/cuweld.cmake")
else()
  include("${CMAKE_CURRENT_SOURCE_DIR}/cmake/cuweld.cmake")
endif()
