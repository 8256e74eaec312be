// Asks a tool a short question.
#pragma once

#include <string>

#include "base/result.h"
#include "base/text.h"

namespace cuweld::toolchain {

// Both streams of a program that succeeded, in English. The error is the first line that it printed.
Result<std::string> ask(const Words& words);
// Whether a program is cuweld under another name.
bool is_cuweld(const Path& program);

}  // namespace cuweld::toolchain
