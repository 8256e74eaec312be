// The conditions under which the preprocessor would read the same files again.
#pragma once

#include "run/conditions.h"

namespace cuweld::run {

struct Preprocessing {
  Words files;             // That were read; the main file first.
  Words search_path;       // Folders that do not exist count too.
  Words pre_includes;      // Looked for in the current folder first.
  int64_t started_ns = 0;  // By os::file_clock_ns().
};

// The error says why equal files would not be enough.
Result<Conditions> header_conditions(const Preprocessing& run, const Context& context);

}  // namespace cuweld::run
