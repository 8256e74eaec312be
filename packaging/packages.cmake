# `make package`: a relocatable tarball and a .deb.
install(FILES LICENSE DESTINATION share/doc/cuweld RENAME copyright)
install(FILES README.md DESTINATION share/doc/cuweld)
install(DIRECTORY docs DESTINATION share/doc/cuweld)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME "cuweld-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Builds CUDA projects correctly and fast")
set(CPACK_PACKAGE_DESCRIPTION "Repairs old CMake projects as it builds them, caches nvcc's steps, and reports on kernels.")
set(CPACK_PACKAGE_CONTACT "The cuweld authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake (>= 3.24), ninja-build | make, g++")
# Only the program for remote caches has any.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
