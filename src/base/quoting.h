// Keeps text text when it is written into a shell line or a CMake file.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "base/text.h"

namespace cuweld {

std::string shell_quoted(std::string_view word);
std::string shell_line(const Words& words);
// Splits as a POSIX shell does, with quotes and backslashes, but expands nothing.
Result<Words> split_shell_words(std::string_view line);
// A quoted CMake argument that evaluates to `text`.
std::string cmake_quoted(std::string_view text);

}  // namespace cuweld
