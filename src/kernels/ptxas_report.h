// What `ptxas -v` prints, which is the only place where spills are counted.
#pragma once

#include <string_view>

#include "kernels/kernel.h"

namespace cuweld::kernels {

// Fills in the spills of the kernels that the report describes, where it agrees on their frames.
void add_spills(std::string_view report, Kernels& kernels);

}  // namespace cuweld::kernels
