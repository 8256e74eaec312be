// What `cuweld build` says about the remote cache and the build farm.
#pragma once

#include "base/text.h"

namespace cuweld::cli {

// Waits for the build's uploads, and prints its warnings. Returns the lines of its report.
Words finish_remote_work();

}  // namespace cuweld::cli
