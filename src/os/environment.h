// What the process can learn about its surroundings.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/format.h"

namespace cuweld::os {

// An empty variable counts as unset.
std::optional<std::string> variable(const char* name);
// Whether it is set to anything but 0, off, no or false.
bool variable_is_on(const char* name);
// Every NAME=VALUE, in no order.
std::vector<std::string> all_variables();
void set_variable(const char* name, const std::string& value);

std::vector<Path> search_path();
// A name with a slash is taken as a path; any other is looked up on PATH.
std::optional<Path> find_program(std::string_view name);

Path own_executable();
// PREFIX/share/cuweld, wherever the installed tree has been moved.
Path share_directory();
Path temporary_directory();
// A folder under it that only this user can reach, for what cuweld's processes share.
std::optional<Path> private_temporary_directory();

// The wall clock, as files are stamped with it.
int64_t now_ns();
// Never jumps, and is shared by all processes of a machine.
int64_t steady_ns();
uint64_t random_number();

}  // namespace cuweld::os
