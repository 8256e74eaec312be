#include "cli/stand_in.h"

#include "cli/launch.h"
#include "project/target_rules.h"

namespace cuweld::cli {

Result<int> stand_in_for(const Path& program, const Words& words) {
  const Path build_directory = project::build_directory_of_stand_in(program);
  return build_directory.empty() ? launch(program, words) : project::stand_in_for_nvcc(build_directory, words);
}

}  // namespace cuweld::cli
