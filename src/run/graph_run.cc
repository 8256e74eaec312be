#include "run/graph_run.h"

#include "run/device_code.h"
#include "run/host_code.h"
#include "run/step_process.h"

namespace cuweld::run {
namespace {

StepResult run_step(Job& job, const plan::Step& step, const os::Cancellation& cancellation) {
  switch (step.tool) {
    case plan::Tool::preprocessor:
      return execute(job, step, cancellation);
    case plan::Tool::cudafe:
      return run_cudafe(job, step, cancellation);
    case plan::Tool::cicc:
      return run_cicc(job, step, cancellation);
    case plan::Tool::ptxas:
      return run_ptxas(job, step, cancellation);
    case plan::Tool::fatbinary:
      return run_fatbinary(job, step, cancellation);
    case plan::Tool::host_compiler:
      return run_host_compiler(job, step, cancellation);
    case plan::Tool::assembler:
      return run_assembler(job, step, cancellation);
  }
  return {};
}

Artifact artifact_of(const Job& job, const plan::Step& step, const StepResult& result, size_t index) {
  const std::string& content = result.output.files[index];
  Artifact artifact{.exact = digest_of(content)};
  artifact.bare = artifact.exact;
  if (index == 0 && (step.tool == plan::Tool::preprocessor || step.tool == plan::Tool::cudafe)) {
    plan::Preprocessed text = plan::read_preprocessed(content, job.context.roots);
    artifact.bare = digest_of(text.bare_text);
    artifact.traits = text.traits;
    artifact.dependencies = std::move(text.dependencies);
    artifact.misplaced = result.misplaced;
  }
  return artifact;
}

void hand_on(Job& job, const plan::Step& step, StepResult& result) {
  for (size_t i = 0; i < step.outputs.size(); ++i) {
    const std::string& name = step.outputs[i];
    job.workspace.provide(name, result.succeeded() ? std::optional(artifact_of(job, step, result, i)) : std::nullopt);
    if (result.succeeded() && name != plan::product_name) std::string().swap(result.output.files[i]);
  }
  if (step.name == job.plan.stub_step) job.workspace.provide(job.plan.stub, std::nullopt);
}

}  // namespace

std::vector<StepResult> run_graph(Job& job) {
  const auto& steps = job.plan.steps;
  std::vector<StepResult> results(steps.size());
  const std::vector<os::Cancellation> cancellations(steps.size());
  std::vector<std::jthread> threads;
  for (size_t i = 0; i < steps.size(); ++i) {
    threads.emplace_back([&, i] {
      results[i] = run_step(job, steps[i], cancellations[i]);
      for (size_t later = i + 1; later < steps.size() && !results[i].succeeded(); ++later)
        cancellations[later].cancel();
      hand_on(job, steps[i], results[i]);
    });
  }
  threads.clear();
  return results;
}

}  // namespace cuweld::run
