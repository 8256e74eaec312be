// From the words of `cuweld build` and what the build folder remembers, to the options of this run.
#pragma once

#include <vector>

#include "cli/command.h"
#include "project/build.h"

namespace cuweld::cli {

struct BuildRequest {
  project::Options options;
  project::BuildRun run;
  Path trace_file;
};

Option build_folder_option();
// That of -B; else the current folder, if cuweld has built into it; else ./build.
Path build_folder_in(const Given& given);

std::vector<Option> build_options();
Result<BuildRequest> build_request_from(const Given& given);
// Builds and reports. Returns the exit status.
Result<int> run_build(const BuildRequest& request);

}  // namespace cuweld::cli
