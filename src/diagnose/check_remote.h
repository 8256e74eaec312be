// The doctor's check of the remote cache and the build farm. It says nothing where neither is set.
#pragma once

#include "diagnose/doctor.h"

namespace cuweld::diagnose {

Findings check_remote(const Machine& machine);

}  // namespace cuweld::diagnose
