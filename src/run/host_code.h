// The steps that make the host half of an object.
#pragma once

#include "run/job.h"

namespace cuweld::run {

StepResult run_cudafe(Job& job, const plan::Step& step, const os::Cancellation& cancellation);
StepResult run_fatbinary(Job& job, const plan::Step& step, const os::Cancellation& cancellation);
StepResult run_host_compiler(Job& job, const plan::Step& step, const os::Cancellation& cancellation);
StepResult run_assembler(Job& job, const plan::Step& step, const os::Cancellation& cancellation);

}  // namespace cuweld::run
