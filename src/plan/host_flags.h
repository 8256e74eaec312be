// What the host compiler's flags mean for a cache. A flag that is not known to be harmless is a bypass.
#pragma once

#include "base/result.h"
#include "base/text.h"
#include "plan/bypass.h"

namespace cuweld::plan {

struct HostTraits {
  bool records_locations = false;  // Paths and line numbers reach the object.
  bool debug_information = false;
  bool assembles_alone = true;  // Compiling to assembly and assembling that gives the same object.
};

// `words` are without the compiler's name.
Planned<HostTraits> inspect_host_flags(const Words& words);

}  // namespace cuweld::plan
