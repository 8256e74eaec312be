// What `cuweld build` says about the kernels once it has built them.
#pragma once

#include <string>

#include "base/result.h"

namespace cuweld::kernels {

struct BuildReport {
  std::string table;
  std::string changes;
  std::string warnings;
  Result<> verdict;  // A broken or malformed budget.
};

// When nothing has changed since a build that kept its budgets, this repeats its table and reads no object.
BuildReport report_build(const Path& source_directory, const Path& build_directory, bool all_rows);

}  // namespace cuweld::kernels
