# One libFuzzer program for each *_fuzz.cc. tools/fuzz builds and runs them.
file(GLOB targets CONFIGURE_DEPENDS *_fuzz.cc)
foreach(source IN LISTS targets)
  cmake_path(GET source STEM name)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE cuweld_migrate)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
