#include "cli/after_build.h"

namespace cuweld::cli {

Result<> report_kernels(const FinishedBuild& /*build*/) { return {}; }

}  // namespace cuweld::cli
