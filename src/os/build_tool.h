// The run of make or ninja that started this process.
#pragma once

#include <string>

namespace cuweld::os {

// Differs from one run to the next; empty if there is none. With recursive make, it is the outermost's.
std::string build_tool_identity();

}  // namespace cuweld::os
