#include "flags/clang_translation.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace cuweld;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  flags::parse_choices(text).has_value();
  flags::translate_for_clang(flags::parse_nvcc(split(text, "\n")), {.clang = 22, .default_architecture = {75}})
      .has_value();
  return 0;
}
