#include "run/step_process.h"

#include "os/environment.h"
#include "run/farm_step.h"

namespace cuweld::run {
namespace {

using End = StepResult::End;
using plan::Tool;

constexpr int killed_signal = 9;

// The compilers spend up to a sixth of their time in page faults. With these, their heaps grow in huge pages and stay.
constexpr const char* heap_settings =
    "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864:glibc.malloc.trim_threshold=1073741824:"
    "glibc.malloc.mmap_threshold=33554432";

// The longest way to the end of the compile, from remembered times. Front ends unblock all the rest.
int64_t priority_of(const Job& job, const plan::Step& step) {
  constexpr int64_t second_ns = 1'000'000'000;
  const auto time_of = [&](const std::string& name, int64_t unknown) {
    const int64_t remembered = job.cost_of(name).cpu_ns;
    return remembered > 0 ? remembered : unknown;
  };
  int64_t longest = 0;
  for (const auto& other : job.plan.steps) longest = std::max(longest, time_of(other.name, second_ns));
  const int64_t host = time_of("host compile", second_ns);
  switch (step.tool) {
    case Tool::preprocessor:
      return (4 * longest) + (step.outputs[0] == job.plan.host_text ? 1 : 0);
    case Tool::cudafe:
      return 3 * longest;
    case Tool::cicc:
      return time_of(step.name, second_ns) + (step.name.starts_with(job.plan.stub_step) ? host : 0) + (longest / 2);
    case Tool::host_compiler:
      return host;
    case Tool::ptxas:
      return time_of(step.name, second_ns / 2);
    default:
      return 5 * longest;  // Over in milliseconds, and the compile ends with them.
  }
}

Demand demand_of(const Job& job, const plan::Step& step) {
  constexpr uint64_t usual_memory = 400'000'000;
  const uint64_t remembered = job.cost_of(step.name).memory;
  return {.priority = priority_of(job, step), .memory = remembered > 0 ? remembered : usual_memory};
}

bool was_killed(const os::Finished& finished) {
  return finished.signal == killed_signal || contains(finished.err, "Killed signal terminated program");
}

// Some tools end well after a short write.
bool scratch_is_full(const Job& job) {
  std::error_code error;
  return std::filesystem::space(job.workspace.path_of(""), error).available < 1'000'000 && !error;
}

bool is_the_sources_fault(const plan::Step& step, const os::Finished& finished, const std::string& err) {
  const bool compiles_users_code = step.tool != Tool::fatbinary && step.tool != Tool::assembler;
  const bool names_our_files = step.tool != Tool::ptxas && contains(err, plan::scratch_mark);
  const auto says = [&](const char* text) { return contains(err, text); };
  return compiles_users_code && finished.signal == 0 && !err.empty() && !names_our_files &&
         std::ranges::none_of(std::array{"No space left", "quota exceeded", "File size limit", "Killed signal"}, says);
}

StepResult collect(Job& job, const plan::Step& step, const os::Finished& finished) {
  StepResult result{.end = End::unexplained, .status = finished.status};
  StepOutput& output = result.output;
  output.out = job.workspace.marked(finished.out);
  output.err = job.workspace.marked(finished.err);
  if (scratch_is_full(job)) return result;
  if (finished.status != 0) {
    if (is_the_sources_fault(step, finished, output.err)) result.end = End::failed;
    return result;
  }
  for (const auto& name : step.outputs) {
    auto content = os::read_file(job.workspace.path_of(name));
    // cicc writes a module id only if it has needed one.
    if (!content && (step.tool != Tool::cicc || !name.ends_with(".module_id"))) return result;
    output.files.push_back(std::move(content).value_or(""));
  }
  result.end = End::done;
  return result;
}

StepResult execute_here(Job& job, const plan::Step& step, Scheduler::Slot slot, const os::Cancellation& cancellation) {
  if (!slot) return {};
  os::Command command{
      .words = job.workspace.localized(step.words), .environment = job.environment, .cancellation = &cancellation};
  command.words[0] = locate(step.words[0], job.environment).value_or(step.words[0]);
  // The host compiler's own temporary files then go with ours.
  command.environment["TMPDIR"] = job.workspace.path_of("");
  if (!os::variable("GLIBC_TUNABLES")) command.environment["GLIBC_TUNABLES"] = heap_settings;

  const int64_t started = os::now_ns();
  auto finished = os::run_captured(command);
  slot.reset();
  const auto is_stopped = [&] { return cancellation.cancelled() || os::interrupted() != 0; };
  if (finished && was_killed(*finished) && !is_stopped()) {
    job.context.store.count("steps-rerun-alone");
    Demand demand = demand_of(job, step);
    demand.alone = true;
    if (const auto alone = job.scheduler.acquire(demand, cancellation)) finished = os::run_captured(command);
  }
  if (is_stopped()) return {};
  if (!finished) return {.end = End::unexplained};

  job.record({.name = step.name,
              .started_ns = started,
              .duration_ns = os::now_ns() - started,
              .peak_memory = finished->peak_memory});
  if (finished->status == 0) {
    job.learn([&](Experience& learned) { learned.costs[step.name] = {finished->cpu_ns, finished->peak_memory}; });
  }
  return collect(job, step, *finished);
}

}  // namespace

Scheduler::Slot acquire_slot(Job& job, const plan::Step& step, const os::Cancellation& cancellation, int cores) {
  Demand demand = demand_of(job, step);
  demand.cores = cores;
  return acquire_core_or_farm(job, step, demand, cancellation);
}

StepResult execute(Job& job, const plan::Step& step, Scheduler::Slot slot, const os::Cancellation& cancellation) {
  if (!slot || slot->cores > 0) return execute_here(job, step, std::move(slot), cancellation);
  const auto run = [&](Scheduler::Slot core, const os::Cancellation& stop) {
    return execute_here(job, step, std::move(core), stop);
  };
  const auto gather = [&](const os::Finished& finished) { return collect(job, step, finished); };
  return execute_on_farm(job, step, {.demand = demand_of(job, step), .run = run, .collect = gather}, cancellation);
}

}  // namespace cuweld::run
