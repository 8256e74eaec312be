// CMake identifies a CUDA compiler with two verbose compiles, and reads the commands and search paths that
// they print. A dry run and an empty source print the same, so the compiles themselves can come from the cache.
#pragma once

#include <optional>

#include "run/compile.h"

namespace cuweld::run {

// Nothing for any other command, or if anything goes wrong.
std::optional<Outcome> answer_detection(const Request& request);

}  // namespace cuweld::run
