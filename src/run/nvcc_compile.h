// Compiles one CUDA source by running nvcc's steps ourselves.
#pragma once

#include "os/process.h"
#include "plan/dry_run.h"
#include "run/history.h"
#include "run/product.h"

namespace cuweld::run {

plan::Planned<plan::DryRun> ask_for_plan(const Request& request);
os::EnvironmentChanges environment_of(const plan::DryRun& dry_run);
// Where the real nvcc stands; empty if it does not say.
Path nvcc_folder(const plan::DryRun& dry_run);
// nvcc itself, and the profile that sets its paths.
Words driver_files(const Request& request, const plan::DryRun& dry_run);

plan::Planned<Compiled> compile_in_steps(const Context& context, Experience& experience);

}  // namespace cuweld::run
