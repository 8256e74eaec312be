#include <cstdint>
#include <cstdlib>

#include "base/fields.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto fields = cuweld::Fields::parse({reinterpret_cast<const char*>(data), size}, "job");
  if (fields && cuweld::Fields::parse(fields->render("job"), "job") != fields.value()) std::abort();
  return 0;
}
