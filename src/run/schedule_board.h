// One schedule for all of a user's launchers, without a daemon: each keeps a row in shared memory up to date,
// and reads the others' before it starts a step. Two may start at the same instant; that only crowds a core.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>

#include "os/shared_memory.h"

namespace cuweld::run {

// What a launcher runs, and the best of what it waits to run.
struct Load {
  int64_t steps = 0;
  uint64_t memory = 0;
  int64_t waiting_priority = 0;  // 0 for nothing.
  bool wants_all = false;        // A step that was killed for memory waits, or runs, alone.
};

struct OthersLoad {
  int launchers = 0;
  int64_t steps = 0;
  int64_t steps_of_our_build = 0;
  uint64_t memory = 0;
  int waiting_ahead = 0;
  bool someone_wants_all = false;
};

class ScheduleBoard {
 public:
  ScheduleBoard(const Path& file, uint64_t core_mask, uint64_t build = 0);
  ScheduleBoard(const ScheduleBoard&) = delete;
  ScheduleBoard& operator=(const ScheduleBoard&) = delete;
  ~ScheduleBoard();

  // A row that is not posted again in time counts as gone: its launcher was killed or suspended.
  static constexpr int64_t lifetime_ns = 2'000'000'000;
  void post(const Load& load, int64_t now_ns);
  // Steps and waiters count only if they compete for our cores.
  OthersLoad others(int64_t priority, int64_t now_ns) const;

 private:
  struct Row {
    std::atomic<int64_t> posted_ns;
    std::atomic<uint64_t> core_mask;
    std::atomic<uint64_t> build;
    std::atomic<int64_t> steps;
    std::atomic<uint64_t> memory;
    std::atomic<int64_t> waiting_priority;
    std::atomic<uint64_t> wants_all;
  };
  static constexpr size_t row_count = 1024;

  os::SharedMemory memory_;
  std::span<Row> rows_;
  uint64_t core_mask_;
  uint64_t build_;
  Row* own_ = nullptr;
  int64_t posted_ns_ = 0;
};

}  // namespace cuweld::run
