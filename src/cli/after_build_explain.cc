#include "cli/after_build.h"

namespace cuweld::cli {

void explain_failure(const FinishedBuild& /*build*/) {}

}  // namespace cuweld::cli
