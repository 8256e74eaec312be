// From the user's options and what the project names, to the toolkit and compilers of a build folder.
#pragma once

#include <string>

#include "project/settings.h"

namespace cuweld::project {

struct ToolchainChoice {
  std::string description;  // For the user, with the reason.
  std::string none_found;   // Not an error yet, since a project may do without CUDA, or name a toolkit later.
};

// Fills in the toolkit, the compilers and the architectures of `settings`.
Result<ToolchainChoice> choose_toolchain(Settings& settings, const Fields& request, repair::Ledger& ledger);
// Checks the spelling of --arch.
Result<std::vector<flags::ArchitectureChoice>> parse_arch_option(const std::string& list);

}  // namespace cuweld::project
