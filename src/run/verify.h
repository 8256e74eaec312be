// CUWELD_VERIFY=1: holds our output against the real compiler's.
#pragma once

#include "run/product.h"

namespace cuweld::run {

// Runs the real compiler, which overwrites the output. The error names the sections that differ.
Result<> verify(const Product& product, const Context& context);

}  // namespace cuweld::run
