// Decides when a step may start: by cores, memory, make's jobserver, and who else is waiting.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "os/interrupt.h"
#include "os/jobserver.h"
#include "os/machine.h"
#include "run/schedule_board.h"

namespace cuweld::run {

struct Demand {
  int64_t priority = 1;  // The longest way from here to the end, in nanoseconds.
  uint64_t memory = 0;
  bool alone = false;
  int cores = 1;
};

// The rule itself, apart from threads and clocks. `own` does not include the step.
bool may_start(const Demand& demand, const Load& own, const OthersLoad& others, const os::Allowance& allowance,
               uint64_t available_memory);

class Scheduler {
 public:
  Scheduler();

  // The right to run a step, until it is destroyed.
  using Slot = std::unique_ptr<Demand, std::function<void(Demand*)>>;
  // Waits. The slot is empty after a cancellation or Ctrl-C.
  Slot acquire(const Demand& demand, const os::Cancellation& cancellation);

  // Cores that nobody else is using or about to want: extra work on them is free.
  int cores_to_ourselves();
  bool has_company();

 private:
  bool try_start(const Demand& demand);
  void release(const Demand& demand);
  void post();

  os::Jobserver jobserver_;
  os::Allowance allowance_;
  ScheduleBoard board_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<const Demand*> waiting_;  // The best first.
  Load load_;
  int alone_steps_ = 0;
  bool held_back_ = false;
  std::jthread heartbeat_;
};

}  // namespace cuweld::run
