// What a build folder's own files tell about it.
#pragma once

#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "base/format.h"

namespace cuweld::kernels {

// The files that may hold device code, without CMake's trial programs. Links are not followed.
std::vector<Path> binaries_under(const Path& folder, bool with_objects);
// The project's top folder; empty for a folder that is not CMake's.
Path source_directory_of(const Path& build_directory);

// Build tools leave behind the outputs of sources and targets that were taken out of the project.
class CurrentOutputs {
 public:
  explicit CurrentOutputs(const Path& build_directory);
  // True of anything in a folder without CMake's rules.
  bool has(const Path& output) const;

 private:
  Path build_directory_;
  std::vector<std::string> rules_;
  std::unordered_set<std::string_view> words_;
};

}  // namespace cuweld::kernels
