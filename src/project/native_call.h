// A command that CMake wrote for the CUDA language, with the origin of each flag worked out from the target.
#pragma once

#include "project/cuda_compile.h"
#include "project/job.h"

namespace cuweld::project {

Result<flags::Arguments> parse_with_options_files(const Words& words);
// With several configurations, only the command says which one it builds.
Job for_configuration_of(Job job, const Words& words);
// Gives each argument the variable or property that holds it. `language` is C, CXX or CUDA.
void attribute(flags::Arguments& arguments, const Job& job, const std::string& language);
Result<int> compile_native(const Job& job, const Words& words);

}  // namespace cuweld::project
