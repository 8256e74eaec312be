// From FindCUDA to CMake's CUDA language: the changes, and what is left for the maintainer.
#pragma once

#include <map>
#include <vector>

#include "migrate/change.h"
#include "migrate/sources.h"
#include "migrate/tree.h"

namespace cuweld::migrate {

// The toolkit that the result must build with.
struct ToolkitLimits {
  int major = 13;
  int oldest_architecture = 75;
};

struct Outcome {
  Changes changes;
  std::vector<Finding> left;            // Not translated, and why.
  std::vector<Finding> notes;           // Where the meaning changes on purpose.
  std::vector<Finding> source_repairs;  // For the maintainer to make.
  // Numbers that were raised in the project's own variables, and so may also change a macro.
  std::map<std::string, std::string> raised_numbers;
  bool raised_standard = false;
  bool needs_nvcc_macro = false;
};

// Edits the tree in memory only.
Result<Outcome> migrate(Tree& tree, const ToolkitLimits& toolkit);

}  // namespace cuweld::migrate
