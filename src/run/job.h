// One run of a plan: what its steps share.
#pragma once

#include <future>
#include <mutex>

#include "plan/step.h"
#include "run/history.h"
#include "run/host_probe.h"
#include "run/scheduler.h"
#include "run/workspace.h"

namespace cuweld::run {

// What the cache keeps of a step.
struct StepOutput {
  Words files;  // Their contents, in the order of the step's outputs.
  std::string out;
  std::string err;
  Conditions conditions;
  std::string module_id;  // That cicc was given.
  Digest placement;       // Of the inputs with their line markers and paths.

  bool is_quiet() const { return out.empty() && err.empty(); }
  static void fields(auto& self, auto& each) {
    each(self.files, self.out, self.err, self.conditions, self.module_id, self.placement);
  }
};

struct StepResult {
  enum class End : uint8_t {
    done,
    failed,            // As it would have under nvcc.
    abandoned,         // An input never came, or it was cancelled.
    unexplained,       // Perhaps our doing: the real compiler must decide.
    needs_true_lines,  // It had something to say about lines that may have moved.
  };
  End end = End::abandoned;
  int status = 0;
  StepOutput output;
  bool misplaced = false;
  bool is_for_once = false;
  std::string uncacheable;  // Why its conditions are not known.

  bool succeeded() const { return end == End::done; }
};

struct Job {
  const Context& context;
  const plan::Plan& plan;
  const Experience& experience;
  Workspace& workspace;
  Scheduler& scheduler;
  os::EnvironmentChanges environment;
  std::shared_future<std::optional<HostProbe>> host_probe;
  int64_t started_ns = 0;  // By os::file_clock_ns().

  std::mutex mutex;  // For the two below.
  std::vector<StepRecord> records;
  Experience learned;

  StepCost cost_of(const std::string& step_name) const {
    const auto cost = experience.costs.find(step_name);
    return cost == experience.costs.end() ? StepCost{} : cost->second;
  }
  void record(StepRecord step) {
    const std::scoped_lock lock(mutex);
    records.push_back(std::move(step));
  }
  void learn(const auto& change) {
    const std::scoped_lock lock(mutex);
    change(learned);
  }
};

// Waits for the host text. Two objects of one device link must never share it, so the output's name is in it.
std::optional<uint32_t> seed_of(Job& job);
// Waits for the host text. Whether line numbers reach the host half's object or its warnings.
bool host_needs_true_lines(Job& job);

}  // namespace cuweld::run
