// What runs before each compile and link that CMake itself writes for a target, and in nvcc's place.
#pragma once

#include "project/job.h"

namespace cuweld::project {

// Names the job for the stand-in, where a launcher of the project's own comes between.
constexpr const char* job_variable = "CUWELD_JOB";

// `command` is the project's launchers, the compiler and its words.
Result<int> compile_for_target(const Job& job, const Words& command);
Result<int> link_for_target(const Job& job, const Words& command);

// The build folder whose stand-in `program` is, or nothing.
Path build_directory_of_stand_in(const Path& program);
Result<int> stand_in_for_nvcc(const Path& build_directory, const Words& words);

}  // namespace cuweld::project
