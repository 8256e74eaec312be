// A compile_commands.json that clangd understands.
#pragma once

#include "base/result.h"

namespace cuweld::diagnose {

// Rewrites the CUDA entries of the build folder's database for clang, and adds those that CMake does not know.
Result<> write_editor_database(const Path& build_directory);

}  // namespace cuweld::diagnose
