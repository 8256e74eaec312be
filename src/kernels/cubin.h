// The figures that ptxas and nvlink leave in a cubin.
#pragma once

#include "base/result.h"
#include "binary/bytes.h"
#include "kernels/kernel.h"

namespace cuweld::kernels {

// Leaves name, source and file empty.
Result<Kernels> read_cubin(binary::Bytes bytes);

}  // namespace cuweld::kernels
