// cuweld where a compiler is expected: as a link named nvcc, or as a launcher before the compiler's path.
#pragma once

#include "base/result.h"
#include "base/text.h"

namespace cuweld::cli {

// `program` is the link, or the compiler that the launcher was given.
Result<int> stand_in_for(const Path& program, const Words& words);

}  // namespace cuweld::cli
