// Which steps go to the build farm, and how. A local core that falls idle takes a step back, so a farm that is slow
// or has hung costs little, and the farm never has the last word on a failure.
#pragma once

#include <functional>

#include "run/job.h"

namespace cuweld::run {

// Waits for a local core, but not for long if the step can go to the farm. The slot then has no cores.
Scheduler::Slot acquire_core_or_farm(Job& job, const plan::Step& step, const Demand& demand,
                                     const os::Cancellation& cancellation);

struct LocalRun {
  Demand demand;
  std::function<StepResult(Scheduler::Slot, const os::Cancellation&)> run;
  // For outputs that are in the workspace.
  std::function<StepResult(const os::Finished&)> collect;
};

StepResult execute_on_farm(Job& job, const plan::Step& step, const LocalRun& local,
                           const os::Cancellation& cancellation);

}  // namespace cuweld::run
