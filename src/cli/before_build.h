// What `cuweld build` does before CMake or the build tool starts.
#pragma once

#include "cli/after_build.h"

namespace cuweld::cli {

// Gives the build its own record of remote faults, through the environment. report_engine reads it.
void prepare_engine(const FinishedBuild& build);

}  // namespace cuweld::cli
