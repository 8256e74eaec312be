// other-toolkit: where a compile fails for what this toolkit lacks, the others that are installed get to try it.
#pragma once

#include <optional>

#include "project/cuda_compile.h"
#include "project/wishes.h"

namespace cuweld::project {

// The wish for the newest toolkit that compiles the call, if there is one. Nothing is written to the call's outputs.
std::optional<Wishes> find_toolkit_that_compiles(const Settings& settings, const CudaCall& call,
                                                 std::string_view diagnostics);

}  // namespace cuweld::project
