// The cores and memory that this process may use.
#pragma once

#include <cstdint>
#include <string>

#include "base/format.h"

namespace cuweld::os {

struct Allowance {
  int cores = 1;
  uint64_t core_mask = ~uint64_t{0};  // Which ones, folded into 64 bits.
  uint64_t memory = 0;
  int jobs = 0;        // A lower limit for one build, from -j; 0 for none.
  uint64_t build = 0;  // Tells that build's processes from others'.
};

// By CPU affinity, and by the limits of our cgroup and those above it.
Allowance allowance();
// Lowers `allowance` to the limits in one cgroup's folder, of either version.
void apply_cgroup_limits(const Path& folder, Allowance& allowance);

// The same for all that one terminal or CI job starts.
uint32_t session_id();

// Right now, counting every program on the machine.
int cores_at_rest();
uint64_t available_memory();

// What -march=native depends on.
std::string processor_identity();

}  // namespace cuweld::os
