#include "cli/after_build.h"

namespace cuweld::cli {

void write_editor_database(const FinishedBuild& /*build*/) {}

}  // namespace cuweld::cli
