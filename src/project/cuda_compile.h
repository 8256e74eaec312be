// One nvcc command of a project: the user's options, the repairs, then nvcc or clang through the engine.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "project/settings.h"
#include "repair/command.h"
#include "run/compile.h"

namespace cuweld::project {

struct CudaCall {
  flags::Arguments arguments;
  Path job;
  std::string target;
  flags::Argument host_compiler;  // The one that a variable names, unless it is among the arguments.
  bool host_compilers_clash = false;
  flags::Arguments legacy_flags;  // CUDA_NVCC_FLAGS, beside a native target.
  bool is_legacy = false;
  bool prints_figures = false;
  bool prints_command = false;
  std::vector<repair::Ignored> ignored;
};

// Prints the diagnostics, and returns the compiler's status.
Result<int> compile_cuda(const Settings& settings, const CudaCall& call, repair::Ledger& ledger);

// The call with the user's options and the repairs that it shows the need for.
repair::Command prepare(const Settings& settings, const CudaCall& call, repair::Ledger& ledger);

}  // namespace cuweld::project
