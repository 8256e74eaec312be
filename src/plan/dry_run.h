// Reads what `nvcc --dryrun` prints. It is no interface, so whatever is not understood is a bypass.
#pragma once

#include "plan/call.h"
#include "plan/step.h"

namespace cuweld::plan {

struct DryRun {
  std::map<std::string, std::string> environment;
  std::vector<Words> commands;
  std::string dependency_file;
  std::string diagnostics;
};

// The words that make nvcc print a plan with fixed intermediate names.
Words dry_run_words();
Planned<DryRun> parse_dry_run(std::string_view text);
Planned<Plan> plan_from(const DryRun& dry_run, const Call& call);

}  // namespace cuweld::plan
