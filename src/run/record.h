// What one compile did. A build folder keeps the latest record of each output, for reports.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/format.h"
#include "base/text.h"

namespace cuweld::run {

enum class Reuse : uint8_t { whole, some_steps, nothing, bypassed };

struct StepRecord {
  std::string name;  // Such as "ptxas sm_80".
  int64_t started_ns = 0;
  int64_t duration_ns = 0;
  uint64_t peak_memory = 0;
  bool reused = false;
};

struct CompileRecord {
  Path source;  // Absolute, like output. Empty for a device link.
  Path output;
  Path directory;
  Words command;
  int status = 0;
  Reuse reuse = Reuse::bypassed;
  std::string bypass;        // The reason's name.
  std::string ptxas_report;  // What `ptxas -v` printed, for every architecture; the same on a hit.
  int64_t started_ns = 0;    // By os::now_ns().
  int64_t duration_ns = 0;
  std::vector<StepRecord> steps;
};

// A record that cannot be written is dropped: it must not fail the compile.
void write_record(const Path& build_directory, const CompileRecord& record);
// Those written since `since_ns`, by output path. An output may have been deleted since.
std::vector<CompileRecord> read_records(const Path& build_directory, int64_t since_ns = 0);

}  // namespace cuweld::run
