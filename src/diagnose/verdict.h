// Whether a program's device code will run on a GPU.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "diagnose/program.h"

namespace cuweld::diagnose {

struct Verdict {
  // From best to worst.
  enum class Way : uint8_t { machine_code, ptx, fails };
  flags::Architecture gpu;
  Way way = Way::machine_code;
  std::string reason;
  std::string fix;  // Empty if nothing is to be gained.
};

struct Contents {
  size_t kernels = 0;
  Words machine_code;  // "sm_80"
  Words ptx;           // "compute_80"
};

Contents contents_of(const std::vector<Module>& modules);
// `driver` is the newest CUDA release that the driver serves; none if it is unknown.
Verdict judge(const std::vector<Module>& modules, flags::Architecture gpu, std::optional<toolchain::Version> driver);
std::string as_text(const Path& file, const std::vector<Module>& modules, const std::vector<Verdict>& verdicts);

}  // namespace cuweld::diagnose
