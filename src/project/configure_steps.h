// What the CMake layer asks while it configures. Each step takes the layer's record and answers in CMake code.
#pragma once

#include <string>

#include "project/settings.h"

namespace cuweld::project {

// Chooses the toolchain, and writes the settings and the stand-in for nvcc.
Result<std::string> set_up(const Path& build_directory, const Fields& request);
// cuda_select_nvcc_arch_flags.
Result<std::string> select_architectures(const Path& build_directory, const Fields& request);
// Always an error, which names the CMake line.
Result<std::string> refuse_source(const Path& build_directory, const Fields& request);
// Reports the configure step's repairs.
Result<std::string> finish_configure(const Path& build_directory, const Fields& request);

// Hands these repairs to the layer, which keeps them for finish_configure.
std::string code_admitting(const repair::Ledger& ledger);

}  // namespace cuweld::project
