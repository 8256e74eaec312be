# Answers a find_package(CUDA) that comes before project(). The first project() reads cuweld's hook.
set(CMAKE_FIND_PACKAGE_PREFER_CONFIG OFF)
set(_cuweld_package ${CMAKE_FIND_PACKAGE_NAME})
project(Project)
include("${_cuweld_scripts}/detail/answer.cmake")
