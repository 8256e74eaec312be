# Stands before a project that lacks cmake_minimum_required, which CMake 4 looks for in the text of the first file.
cmake_minimum_required(VERSION 3.5)
if(FALSE)
  project(never) # CMake looks for this too, and would otherwise add one.
endif()
include("${CMAKE_CURRENT_SOURCE_DIR}/CMakeLists.txt" NO_POLICY_SCOPE)
