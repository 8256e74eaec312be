// VS Code's build tasks and cuda-gdb launch configurations.
#pragma once

#include <vector>

#include "base/result.h"

namespace cuweld::diagnose {

struct EditorFile {
  Path path;
  bool changed = false;
};

// Adds what is missing to tasks.json and launch.json in source_directory/.vscode. If either cannot be read, neither
// is written.
Result<std::vector<EditorFile>> set_up_vscode(const Path& source_directory, const Path& build_directory);

}  // namespace cuweld::diagnose
