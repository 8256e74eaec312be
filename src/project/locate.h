// Lines of a CMake file, found by their text: CMake does not tell a command where it was called.
#pragma once

#include <string>
#include <string_view>

#include "project/settings.h"

namespace cuweld::project {

// The line that makes `target`, by `command` or by a macro of the project's; 0 if none is certain.
size_t line_of_call(std::string_view text, std::string_view command, std::string_view target);
// The last line that holds `piece`, in a call that mentions `owner`; 0 if there is none.
size_t line_of_setting(std::string_view text, std::string_view owner, std::string_view piece);

// "src/CMakeLists.txt:12", or only the file.
std::string place_of_call(const Settings& settings, const Path& list_file, std::string_view command,
                          std::string_view target);
// Looks in `list_file`, then in the CMakeLists.txt of each folder above it. Empty if it finds nothing.
std::string place_of_setting(const Settings& settings, const Path& list_file, std::string_view owner,
                             std::string_view piece);

}  // namespace cuweld::project
