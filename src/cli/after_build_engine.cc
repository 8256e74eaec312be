#include "cli/after_build.h"

namespace cuweld::cli {

void report_engine(const FinishedBuild& /*build*/) {}

}  // namespace cuweld::cli
