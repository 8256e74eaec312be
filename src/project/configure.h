// Runs CMake's configure step with the layer in it, and gets an old project past CMake 4.
#pragma once

#include "project/options.h"
#include "project/progress.h"

namespace cuweld::project {

struct ConfigureExtras {
  Words arguments;     // For this run only, such as --trace-expand.
  bool fresh = false;  // Start from an empty cache.
};

// Returns CMake's status. What the layer itself refuses, such as a missing toolkit, is an error, and is not printed.
// The paths of `options` are absolute.
Result<int> configure(const Options& options, Progress& progress, const ConfigureExtras& extras = {});
// Whether the last configure step succeeded, with these options and this cuweld.
bool is_configured(const Options& options);
// Empty if the preset names none.
Result<Path> build_directory_of_preset(const Options& options);

}  // namespace cuweld::project
