// The nvcc command that FindCUDA would have run, from the values that it would have taken.
#pragma once

#include <string>

#include "project/cuda_compile.h"
#include "project/job.h"

namespace cuweld::project {

struct LegacyRule {
  std::string format;  // OBJ, PTX, CUBIN or FATBIN.
  Path source;
  Path output;
  Path dependency_file;  // The compiler runs in its folder.
};

CudaCall legacy_call(const Job& job, const LegacyRule& rule, repair::Ledger& ledger);
CudaCall legacy_device_link(const Job& job, const Path& output, const Words& objects);
// CUDA_NVCC_FLAGS and OPTIONS, then the same for the configuration that `suffix` names, if any.
flags::Arguments legacy_nvcc_flags(const Job& job, const std::string& suffix);

Result<int> compile_legacy_source(const Job& job, const LegacyRule& rule);
Result<int> link_legacy_device_code(const Job& job, const Path& output, const Words& objects);

}  // namespace cuweld::project
