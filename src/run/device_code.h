// The two steps that make device code, with all the ways to do less of them or do them sooner.
#pragma once

#include "run/job.h"

namespace cuweld::run {

// Also provides the plan's stubs, as early as it can, if this is the step that has them.
StepResult run_cicc(Job& job, const plan::Step& step, const os::Cancellation& cancellation);
StepResult run_ptxas(Job& job, const plan::Step& step, const os::Cancellation& cancellation);

}  // namespace cuweld::run
