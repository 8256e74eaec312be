// Runs one step's command, when the schedule allows.
#pragma once

#include "run/job.h"

namespace cuweld::run {

// Empty after a cancellation. One without cores sends the step to the build farm.
Scheduler::Slot acquire_slot(Job& job, const plan::Step& step, const os::Cancellation& cancellation, int cores = 1);
// The step's inputs are in the workspace. A step that is killed for memory runs again, alone.
StepResult execute(Job& job, const plan::Step& step, Scheduler::Slot slot, const os::Cancellation& cancellation);

inline StepResult execute(Job& job, const plan::Step& step, const os::Cancellation& cancellation) {
  return execute(job, step, acquire_slot(job, step, cancellation), cancellation);
}

}  // namespace cuweld::run
