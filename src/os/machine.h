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
};

// By CPU affinity, and by the limits of our cgroup and those above it.
Allowance allowance();
// Lowers `allowance` to the limits in one cgroup's folder, of either version.
void apply_cgroup_limits(const Path& folder, Allowance& allowance);

// Right now, counting every program on the machine.
int cores_at_rest();
uint64_t available_memory();

// What -march=native depends on.
std::string processor_identity();

}  // namespace cuweld::os
