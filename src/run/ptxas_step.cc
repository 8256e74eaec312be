#include "binary/cubin_note.h"
#include "plan/ptxas_text.h"
#include "run/device_code.h"
#include "run/step_cache.h"
#include "run/step_process.h"

namespace cuweld::run {
namespace {

int threads_for(Job& job, const plan::Step& step, std::string_view ptx) {
  constexpr int first_version_that_splits = 1209;
  constexpr size_t worth_splitting = 100'000;
  constexpr int most_threads = 8;
  // In relocatable code, threads change the order of the kernels and their machine code.
  const auto rules_it_out = [](const std::string& word) {
    return contains(word, "split-compile") || contains(word, "whole-program") || word == "--compile-only" ||
           word == "-c";
  };
  if (job.plan.toolkit_version < first_version_that_splits || job.plan.device_records_locations ||
      ptx.size() < worth_splitting || step.outputs.empty() || std::ranges::any_of(step.words, rules_it_out)) {
    return 1;
  }
  const auto steps = std::ranges::count(job.plan.steps, plan::Tool::ptxas, &plan::Step::tool);
  return std::clamp(job.scheduler.cores_to_ourselves() / static_cast<int>(steps), 1, most_threads);
}

// Nothing unless the result is what one thread gives.
std::optional<StepResult> run_in_threads(Job& job, plan::Step step, int threads, const os::Cancellation& cancellation) {
  append(step.words, {"-split-compile", std::to_string(threads)});
  StepResult result = execute(job, step, acquire_slot(job, step, cancellation, threads), cancellation);
  if (!result.succeeded()) return std::nullopt;
  auto cubin = binary::without_noted_option(result.output.files[0], formatted("-split-compile {} ", threads));
  if (!cubin || !os::write_file(job.workspace.path_of(step.outputs[0]), *cubin)) {
    job.context.store.count("steps-rerun-unsplit");
    return std::nullopt;
  }
  result.output.files[0] = std::move(*cubin);
  return result;
}

}  // namespace

StepResult run_ptxas(Job& job, const plan::Step& step, const os::Cancellation& cancellation) {
  const auto key = key_of(job, step);
  if (!key) return {};
  if (auto found = find_step(job, *key, false)) return restore_step(job, step, std::move(*found));

  const std::string ptx = os::read_file(job.workspace.path_of(step.inputs[0])).value_or("");
  Conditions source_times;
  for (const auto& file : plan::files_named_in(ptx))
    source_times.require_fact(job.context, fact::file_time(job.context, file));
  const int threads = threads_for(job, step, ptx);
  auto result = threads > 1 ? run_in_threads(job, step, threads, cancellation) : std::nullopt;
  if (!result) result = execute(job, step, cancellation);
  result->output.conditions = std::move(source_times);
  store_step(job, *key, *result);
  return std::move(*result);
}

}  // namespace cuweld::run
