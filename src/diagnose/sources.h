// Looks things up in a project's files.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/format.h"

namespace cuweld::diagnose {

constexpr size_t walk_limit = 100'000;  // Entries of a tree; the rest are not looked at.

// Skips hidden folders, and the build folders inside `root`.
std::vector<Path> files_under(const Path& root, const std::function<bool(const Path&)>& wanted);
bool is_header(const Path& file);

struct Spot {
  Path file;  // From the project's root.
  size_t line = 0;
  std::string text;  // The whole line.

  std::string place() const { return formatted("{}:{}", file, line); }
};

// All of these find nothing if `root` is empty.
// The first line of a CMake file that satisfies `wanted`, comments aside.
std::optional<Spot> find_cmake_line(const Path& root, const std::function<bool(std::string_view)>& wanted);
std::optional<Spot> find_in_cmake(const Path& root, std::string_view text);
// The add_executable, cuda_add_library or the like that makes the target.
std::optional<Spot> find_target(const Path& root, std::string_view target);
// Where a function of this name is given a body under __device__. At most one for each file.
std::vector<Spot> find_device_definitions(const Path& root, std::string_view name);

}  // namespace cuweld::diagnose
