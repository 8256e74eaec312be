# A project as it was written in 2014. Today's CMake and CUDA stop at it in four places.
cmake_minimum_required(VERSION 2.8.12)
project(quickstart CXX)
find_package(CUDA REQUIRED)

set(CUDA_NVCC_FLAGS -arch=sm_30 -rdc=true -Wall)

cuda_add_library(heat heat.cu)
cuda_add_executable(app main.cu)
target_link_libraries(app heat)
