// What `cuweld migrate` tells besides the patch.
#pragma once

#include <string>

#include "migrate/verify.h"

namespace cuweld::migrate {

std::string describe(const Outcome& outcome);
std::string describe(const Comparison& comparison);

}  // namespace cuweld::migrate
