// Runs a finished nvcc command with the build's CUDA compiler.
#pragma once

#include <vector>

#include "project/settings.h"
#include "repair/command.h"
#include "repair/remedy.h"
#include "run/compile.h"

namespace cuweld::project {

struct CompilerRun {
  run::Outcome outcome;
  Words command;
  std::vector<repair::Ignored> untranslated;
};

// `recorded` if the build's reports are to count it.
CompilerRun run_cuda_compiler(const Settings& settings, const flags::Arguments& arguments, bool recorded,
                              const run::Retry& retry);
flags::Arguments with_remedies(flags::Arguments arguments, const std::vector<repair::Remedy>& remedies);
// What `all` or `all-major` means to this toolkit.
std::vector<flags::ArchitectureChoice> all_choices(const toolchain::Toolkit& toolkit, std::string_view name);
// An object of clang's carries PTX beside its machine code unless the user says otherwise.
void add_clangs_default_ptx(repair::Command& command);
// Rewrites the flags of a user who chose clang in CMake, which believes that it talks to nvcc.
void respell_clang_flags(repair::Command& command);

}  // namespace cuweld::project
