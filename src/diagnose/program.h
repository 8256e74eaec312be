// The device code of a program or library, source file by source file: each needs an image of its own for the GPU.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "flags/architecture.h"
#include "toolchain/version.h"

namespace cuweld::diagnose {

struct Module {
  Path file;
  Words kernels;  // Mangled.
  std::vector<flags::Architecture> machine_code;
  std::vector<flags::Architecture> ptx;
  std::optional<toolchain::Version> ptx_needs;  // The oldest CUDA whose driver reads its PTX.
  std::optional<toolchain::Version> built_with;
  bool relocatable = false;
};

// Of a program, library, object, archive, fatbin or cubin. For a program or library, also of the shared libraries
// that it needs, NVIDIA's own aside. Nothing is run.
Result<std::vector<Module>> read_modules(const Path& file);

}  // namespace cuweld::diagnose
