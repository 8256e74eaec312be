// `cuweld build` up to its reports: configure where needed, then the build tool, again if a compile asks for that.
#pragma once

#include <optional>

#include "project/options.h"
#include "project/progress.h"

namespace cuweld::project {

struct BuildRun {
  Words targets;
  std::optional<int> jobs;
  bool verbose = false;
  bool fresh = false;
};

struct Built {
  int status = 0;
  bool configured = false;  // The build tool got to run.
};

// The repairs are then in the journal. An error is bad input, which has not been printed.
Result<Built> build(const Options& options, const BuildRun& run, Progress& progress);
// The file of an executable target; the error lists the others.
Result<Path> program_of(const Options& options, const std::string& target);

}  // namespace cuweld::project
