// The raw values that the CMake layer captured for one call of a legacy command, or for one target.
#pragma once

#include <string>

#include "flags/arguments.h"
#include "project/settings.h"

namespace cuweld::project {

struct Job {
  Path path;      // BUILD/cuweld/jobs/NAME
  Fields fields;  // Named after the variables and properties that they hold.
  Settings settings;

  std::string target() const { return fields.one("target"); }
  Words list(const std::string& name) const;
  // A variable that CMake pastes into a shell line, such as CMAKE_CXX_FLAGS.
  Words shell_words(const std::string& name) const;
  // "_RELEASE"; empty without a build type.
  std::string configuration_suffix() const;
  // "src/CMakeLists.txt:12"
  std::string place() const;
};

Result<Job> read_job(const Path& path);
// "CUDA_NVCC_FLAGS, used at src/CMakeLists.txt:12"
std::string origin_at(std::string_view setting, std::string_view place);

}  // namespace cuweld::project
