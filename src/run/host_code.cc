#include "run/host_code.h"

#include "plan/adapt.h"
#include "plan/fatbin_source.h"
#include "plan/make_rules.h"
#include "run/header_conditions.h"
#include "run/step_cache.h"
#include "run/step_process.h"

namespace cuweld::run {
namespace {

StepResult find_or_make(Job& job, const plan::Step& step, bool needs_true_lines,
                        const std::function<StepResult()>& make) {
  const auto key = key_of(job, step);
  if (!key) return {};
  if (auto found = find_step(job, *key, needs_true_lines)) return restore_step(job, step, std::move(*found));
  StepResult result = make();
  store_step(job, *key, result);
  return result;
}

// The stubs include a few of the toolkit's headers, which no earlier step has read.
void note_host_headers(Job& job, StepResult& result) {
  Words headers =
      plan::prerequisites_in(os::read_file(job.workspace.path_of(plan::host_dependencies_name)).value_or(""));
  const bool listed = !headers.empty();
  std::erase_if(headers, [&](const std::string& path) { return path.starts_with(job.workspace.path_of("").native()); });
  auto conditions = header_conditions(
      {.files = headers, .search_path = job.host_probe.get()->search_path, .started_ns = job.started_ns}, job.context);
  if (listed && conditions) {
    result.output.conditions = std::move(*conditions);
  } else {
    result.uncacheable = listed ? conditions.error().message : "the host compiler listed no headers";
  }
}

void note_assembler_files(Job& job, StepResult& result) {
  if (job.workspace.await(job.plan.host_text)->traits.assembler_reads) {
    result.uncacheable = "it has the assembler read a file";
  }
}

}  // namespace

StepResult run_cudafe(Job& job, const plan::Step& step, const os::Cancellation& cancellation) {
  return find_or_make(job, step, host_needs_true_lines(job), [&] {
    plan::Step seeded = step;
    const auto seed = seed_of(job);
    if (seed) plan::add_seed(seeded, *seed);
    StepResult result = execute(job, seeded, cancellation);
    if (result.succeeded() && step.outputs.back() == job.plan.module_id &&
        plan::is_arbitrary_module_id(result.output.files.back(), seed.value_or(0))) {
      result.output.conditions.require_fact(job.context, fact::output);
    }
    return result;
  });
}

StepResult run_fatbinary(Job& job, const plan::Step& step, const os::Cancellation& cancellation) {
  return find_or_make(job, step, false, [&]() -> StepResult {
    StepResult result = execute(job, step, cancellation);
    if (!result.succeeded() || !step.inputs.empty()) return result;
    const auto source = plan::split_fatbin_source(result.output.files[0]);
    if (!source || !os::write_file(job.workspace.path_of(step.outputs[0]), source->skeleton)) {
      return {.end = StepResult::End::unexplained};
    }
    result.output.files[0] = source->skeleton;
    return result;
  });
}

StepResult run_host_compiler(Job& job, const plan::Step& step, const os::Cancellation& cancellation) {
  // A stored result was quiet, so only the object can depend on the lines.
  const auto reads_line = [&](const std::string& name) {
    const Artifact* text = job.workspace.await(name);
    return text == nullptr || text->traits.reads_line;
  };
  const bool needs_true_lines =
      job.plan.host.records_locations || reads_line(job.plan.host_text) || reads_line(step.inputs[0]);
  return find_or_make(job, step, needs_true_lines, [&] {
    StepResult result = execute(job, step, cancellation);
    if (result.end == StepResult::End::abandoned) return result;
    const bool warns = !result.output.is_quiet();
    job.learn([&](Experience& learned) { learned.host_warns = warns; });
    const auto is_misplaced = [&](const std::string& name) { return job.workspace.await(name)->misplaced; };
    if (warns && std::ranges::any_of(step.inputs, is_misplaced)) {
      result.end = StepResult::End::needs_true_lines;
    }
    if (!result.succeeded()) return result;
    note_host_headers(job, result);
    result.is_for_once = warns;  // Its warnings quote the source's lines, comments and all.
    note_assembler_files(job, result);
    return result;
  });
}

StepResult run_assembler(Job& job, const plan::Step& step, const os::Cancellation& cancellation) {
  return find_or_make(job, step, false, [&]() -> StepResult {
    const auto input = [&](size_t index) {
      return os::read_file(job.workspace.path_of(step.inputs[index])).value_or("");
    };
    const auto fatbin = plan::split_fatbin_source(input(1));
    const bool fits = fatbin && fatbin->skeleton == input(2);
    const auto assembly = fits ? plan::with_fatbin_data(input(0), fatbin->data) : std::nullopt;
    if (!assembly || !os::write_file(job.workspace.path_of(plan::whole_assembly_name), *assembly)) {
      return {.end = StepResult::End::unexplained};
    }
    StepResult result = execute(job, step, cancellation);
    // Its messages cite the lines of inline assembly, which may have moved.
    if (result.succeeded() && !result.output.is_quiet()) result.end = StepResult::End::unexplained;
    note_assembler_files(job, result);
    return result;
  });
}

}  // namespace cuweld::run
