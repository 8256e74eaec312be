// What clang must be told to work with a toolkit, and what it leaves undone.
#pragma once

#include "flags/clang_translation.h"
#include "toolchain/compilers.h"

namespace cuweld::toolchain {

// Reads only `root`, `nvcc`, `version` and `target` of the toolkit, and starts no process.
flags::ClangSetup clang_setup(const Toolkit& toolkit, int clang_major);
// Replaces the object at `path` by the fatbin that it embeds.
Result<> unwrap_fatbin(const Path& path);

}  // namespace cuweld::toolchain
