#include "cli/stand_in.h"

#include "cli/launch.h"

namespace cuweld::cli {

Result<int> stand_in_for(const Path& program, const Words& words) { return launch(program, words); }

}  // namespace cuweld::cli
