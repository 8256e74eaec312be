# find_package(cuweld): call it before find_package(CUDA), and if possible before the CUDA language is enabled.
include("${CMAKE_CURRENT_LIST_DIR}/cuweld.cmake")
