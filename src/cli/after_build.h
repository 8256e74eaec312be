// What `cuweld build` does once the build tool has ended. Each lives in an after_build_*.cc of its own.
#pragma once

#include <cstdint>

#include "base/result.h"

namespace cuweld::cli {

struct FinishedBuild {
  Path source_directory;
  Path build_directory;
  Path nvcc;  // The real nvcc of the toolkit in use.
  Path log;   // All that CMake and the build tool printed.
  int64_t started_ns = 0;
  bool verbose = false;
  Path trace_file;  // Empty unless --trace was given.
};

// After a configure or build that failed: names the cause, where it is known.
void explain_failure(const FinishedBuild& build);
// After any build, even a failed one.
void write_editor_database(const FinishedBuild& build);
// After a good build: the kernels and their changes. A broken budget is an error.
Result<> report_kernels(const FinishedBuild& build);
// Last, after any build: the line on the cache, the slowest steps and the trace.
void report_engine(const FinishedBuild& build);

}  // namespace cuweld::cli
