// FindCUDA pasted its flag variables into a script, so CMake read them a second time. Projects rely on that.
#pragma once

#include <string_view>

#include "base/text.h"

namespace cuweld::flags {

// Splits at spaces and semicolons. Quotes around a word group it and go; quotes inside a word stay.
Words split_legacy_flags(std::string_view text);
// The items of a CMake list, without the empty ones.
Words split_cmake_list(std::string_view list);

}  // namespace cuweld::flags
