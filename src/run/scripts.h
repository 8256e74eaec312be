// Compilers that are scripts, which may do anything.
#pragma once

#include "base/format.h"

namespace cuweld::run {

bool is_script(const Path& program);
// Debian's nvcc does nothing but `exec /path/to/nvcc "$@"`. Gives that path for such a script, else `program`.
Path behind_forwarder(const Path& program);

}  // namespace cuweld::run
