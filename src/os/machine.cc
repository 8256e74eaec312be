#include "os/machine.h"

#include <sched.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <fstream>

#include "base/text.h"
#include "os/files.h"

namespace cuweld::os {
namespace {

Words words_in(const Path& file) { return split(read_file(file).value_or(""), " \n"); }

std::optional<uint64_t> number_at(const Words& words, size_t index) {
  return index < words.size() ? parse_number<uint64_t>(words[index]) : std::nullopt;
}

}  // namespace

void apply_cgroup_limits(const Path& folder, Allowance& allowance) {
  Words quota = words_in(folder / "cpu.max");
  append(quota, words_in(folder / "cpu.cfs_quota_us"));
  append(quota, words_in(folder / "cpu.cfs_period_us"));
  const auto time = number_at(quota, 0);
  if (const auto period = number_at(quota, 1); time && period > 0U) {
    allowance.cores = static_cast<int>(std::clamp<uint64_t>((*time + *period - 1) / *period, 1, allowance.cores));
  }
  for (const auto* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
    allowance.memory = std::min(allowance.memory, number_at(words_in(folder / name), 0).value_or(allowance.memory));
  }
}

Allowance allowance() {
  struct sysinfo system{};
  ::sysinfo(&system);
  Allowance result{.cores = ::get_nprocs(), .memory = uint64_t{system.totalram} * system.mem_unit};
  if (cpu_set_t set; ::sched_getaffinity(0, sizeof set, &set) == 0) {
    result.cores = CPU_COUNT(&set);
    result.core_mask = 0;
    for (unsigned core = 0; core < CPU_SETSIZE; ++core) {
      if (CPU_ISSET(core, &set)) result.core_mask |= uint64_t{1} << (core % 64);
    }
  }
  // Lines read "0::/path" in version 2, and "4:cpu,cpuacct:/path" in version 1.
  for (const auto& line : split(read_file("/proc/self/cgroup").value_or(""), "\n")) {
    const size_t first = line.find(':') + 1;
    const size_t second = line.find(':', first);
    const std::string controllers = line.substr(first, second - first);
    if (!controllers.empty() && controllers != "memory" && !has_element(split(controllers, ","), "cpu")) continue;
    Path folder = Path("/sys/fs/cgroup") / controllers;
    apply_cgroup_limits(folder, result);
    for (const auto& part : split(line.substr(second + 1), "/")) apply_cgroup_limits(folder /= part, result);
  }
  return result;
}

uint32_t session_id() { return ::getsid(0); }

int cores_at_rest() {
  // The fourth field is "running/all", and counts us.
  const auto running = number_at(split(read_file("/proc/loadavg").value_or(""), " /"), 3).value_or(1);
  return std::max(0, ::get_nprocs() - static_cast<int>(running) + 1);
}

uint64_t available_memory() {
  const Words words = words_in("/proc/meminfo");
  const auto kilobytes = number_at(words, std::ranges::find(words, "MemAvailable:") - words.begin() + 1);
  return kilobytes ? *kilobytes * 1024 : UINT64_MAX;
}

std::string processor_identity() {
  std::ifstream processors("/proc/cpuinfo");
  std::string identity;
  for (std::string line; std::getline(processors, line) && !line.empty();) {
    if (starts_with_any(line, {"vendor_id", "cpu family", "model", "flags", "cache size", "Features", "CPU "})) {
      identity += line + '\n';
    }
  }
  return identity;
}

}  // namespace cuweld::os
