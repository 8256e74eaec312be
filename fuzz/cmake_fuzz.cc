// Parsing CMake and printing it gives back the same bytes, whatever they are.
#include <cstdint>
#include <cstdlib>

#include "migrate/syntax.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (print(cuweld::migrate::parse_script(text)) != text) std::abort();
  return 0;
}
