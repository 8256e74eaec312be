// Runs a plan's steps side by side, each as soon as its inputs are there.
#pragma once

#include "run/job.h"

namespace cuweld::run {

// One result for each step, in the plan's order. A failure stops only the steps that nvcc would have run
// later, so the first failure in this order is the one that nvcc reports.
std::vector<StepResult> run_graph(Job& job);

}  // namespace cuweld::run
