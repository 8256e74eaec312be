#include "run/step_cache.h"

#include "os/environment.h"

namespace cuweld::run {
namespace {

using plan::Tool;

bool reads_marked_text(const plan::Step& step) {
  return step.tool == Tool::cudafe || step.tool == Tool::cicc || step.tool == Tool::host_compiler;
}

// Scratch names change with the list of architectures, and reach the output of neither cicc nor plain ptxas.
Words words_for_key(const Job& job, const plan::Step& step) {
  const bool names_matter = step.tool != Tool::cicc && (step.tool != Tool::ptxas || job.plan.device_records_locations);
  Words words(step.words.begin() + 1, step.words.end());
  for (auto& word : words) {
    if (!names_matter && word.starts_with(plan::scratch_mark)) word = Path(word).extension();
  }
  return words;
}

}  // namespace

Words tools_of(Job& job, const plan::Step& step) {
  if (step.tool == Tool::preprocessor || step.tool == Tool::host_compiler || step.tool == Tool::assembler) {
    return job.host_probe.get().value_or(HostProbe{.programs = {""}}).programs;
  }
  Words tools{locate(step.words[0], job.environment).value_or("")};
  if (const auto folder = job.plan.environment.find("NVVMIR_LIBRARY_DIR");
      step.tool == Tool::cicc && folder != job.plan.environment.end()) {
    for (const auto& library : os::list_directory(folder->second)) tools.push_back(library);
  }
  return tools;
}

std::optional<plan::Key> key_of_tool(Job& job, const plan::Step& step) {
  plan::Key key("step");
  for (const auto& tool : tools_of(job, step)) {
    const auto file = job.context.digests.of(tool);
    if (!file) return std::nullopt;
    key.add("tools", file->digest);
  }
  key.add_all("environment", job.context.variables);
  Words words = words_for_key(job, step);
  if (step.tool == Tool::host_compiler) append(words, job.host_probe.get()->inner_flags);
  for (const auto& word : words) {
    key.add("words", reads_marked_text(step) ? job.context.roots.portable_text(word + '/') : word);
  }
  return key;
}

std::optional<StepKey> key_of(Job& job, const plan::Step& step) {
  // The tools come first: on a new machine, hashing them overlaps the wait for the inputs.
  auto key = key_of_tool(job, step);
  if (!key) return std::nullopt;
  plan::Key placement("placement");
  if (reads_marked_text(step))
    placement.add_all("words", words_for_key(job, step)).add("folder", os::current_directory());
  for (const auto& name : step.inputs) {
    if (step.tool == Tool::cicc && name == job.plan.module_id) continue;
    const Artifact* input = job.workspace.await(name);
    if (input == nullptr) return std::nullopt;
    key->add("inputs", input->bare);
    placement.add("inputs", input->exact);
  }
  return StepKey{.key = key->digest(), .placement = placement.digest()};
}

std::optional<StepResult> find_step(Job& job, const StepKey& key, bool needs_true_lines) {
  auto output = job.context.store.load<StepOutput>(key.key, store::Scope::anywhere);
  if (!output) return std::nullopt;
  const bool misplaced = output->placement != key.placement;
  if (misplaced && (needs_true_lines || !output->is_quiet())) return std::nullopt;
  if (first_broken(output->conditions, job.context)) return std::nullopt;
  return StepResult{.end = StepResult::End::done, .output = std::move(*output), .misplaced = misplaced};
}

StepResult restore_step(Job& job, const plan::Step& step, StepResult found) {
  job.record({.name = step.name, .started_ns = os::now_ns(), .reused = true});
  if (found.output.files.size() != step.outputs.size()) return {.end = StepResult::End::unexplained};
  for (size_t i = 0; i < step.outputs.size(); ++i) {
    const std::string& content = found.output.files[i];
    if (step.outputs[i] == plan::product_name || content.empty()) continue;
    if (!os::write_file(job.workspace.path_of(step.outputs[i]), content)) return {.end = StepResult::End::unexplained};
  }
  return found;
}

void store_step(Job& job, const StepKey& key, const StepResult& result) {
  if (!result.succeeded() || result.is_for_once || !result.uncacheable.empty()) return;
  StepOutput output = result.output;
  output.placement = result.misplaced ? Digest{} : key.placement;
  if (!output.is_quiet()) output.conditions.require_fact(job.context, fact::locale);
  job.context.store.save(key.key, output, store::Scope::anywhere);
}

}  // namespace cuweld::run
