// Finds each command's tool and files, and checks that they form the graph that we know how to run.
#include <array>
#include <set>

#include "plan/dry_run.h"

namespace cuweld::plan {
namespace {

constexpr std::array output_options{"-o", "-olto", "--create=", "--embedded-fatbin="};

std::optional<Tool> tool_of(const Words& words) {
  const std::string program = Path(words[0]).filename();
  if (program == "cudafe++") return Tool::cudafe;
  if (program == "cicc") return Tool::cicc;
  if (program == "ptxas") return Tool::ptxas;
  if (program == "fatbinary") return Tool::fatbinary;
  if (has_element(words, "-E") && has_element(words, "-D__CUDACC__")) return Tool::preprocessor;
  if (has_element(words, "-c")) return Tool::host_compiler;
  return std::nullopt;
}

std::string value_behind(const Words& words, std::string_view prefix) {
  const auto found = std::ranges::find_if(words, [&](const std::string& word) { return word.starts_with(prefix); });
  return found == words.end() ? "" : found->substr(prefix.size());
}

std::string name_of(const Step& step) {
  switch (step.tool) {
    case Tool::preprocessor: {
      const std::string architecture = value_behind(step.words, "-D__CUDA_ARCH__=");
      return architecture.empty() ? "preprocess host"
                                  : "preprocess compute_" + architecture.substr(0, architecture.size() - 1);
    }
    case Tool::cicc:
      return "cicc " + step.value_after("-arch");
    case Tool::ptxas:
      return "ptxas " + value_behind(step.words, "-arch=");
    case Tool::host_compiler:
      return "host compile";
    default:
      return Path(step.words[0]).filename();
  }
}

void declare_files(Step& step, const Call& call) {
  Words side_inputs;
  Words side_outputs;
  const std::string folder = in_scratch("");
  for (size_t i = 1; i < step.words.size(); ++i) {
    std::string& word = step.words[i];
    const std::string& before = step.words[i - 1];
    if (before == "-o" && word == call.output) word = in_scratch(product_name);
    if (word == "--create=" + call.output) word = "--create=" + in_scratch(product_name);
    const size_t at = word.find(folder);
    if (at == std::string::npos) continue;
    const std::string option = at == 0 ? before : word.substr(0, at);
    const std::string name = word.substr(at + folder.size());
    if (has_element(output_options, option) || (option == "--gen_c_file_name" && step.tool == Tool::cudafe)) {
      step.outputs.push_back(name);
    } else if (option == "--module_id_file_name") {
      (has_element(step.words, "--gen_module_id_file") ? side_outputs : side_inputs).push_back(name);
    } else if (option == "--stub_file_name") {
      side_outputs.push_back(name);
    } else if (option != "--gen_c_file_name" && option != "--gen_device_file_name") {  // Nothing reads these two.
      step.inputs.push_back(name);
    }
  }
  append(step.inputs, side_inputs);
  append(step.outputs, side_outputs);
}

// The host half includes the stubs, and they include the fatbin: inputs that no word shows.
Planned<> connect_host_half(Plan& plan) {
  const Step* cudafe = plan.find(Tool::cudafe);
  if (cudafe == nullptr || cudafe->inputs.empty() || plan.steps.back().tool != Tool::host_compiler) {
    return bypass::unknown_plan;
  }
  plan.host_text = cudafe->inputs[0];
  plan.stub = cudafe->value_after("--stub_file_name");
  for (const auto& step : plan.steps) {
    if (step.tool != Tool::cicc || !has_element(step.outputs, plan.stub)) continue;
    plan.stub_step = step.name;
    plan.fatbin_source = step.value_after("--include_file_name");
  }
  append(plan.steps.back().inputs, {plan.stub, plan.fatbin_source});
  return {};
}

Planned<> check_edges(const Plan& plan) {
  std::set<std::string> written;
  for (const auto& step : plan.steps) {
    if (step.inputs.empty() != (step.tool == Tool::preprocessor)) return bypass::unknown_plan;
    // ptxas alone may run just to check the PTX.
    if (step.outputs.empty() && step.tool != Tool::ptxas) return bypass::unknown_plan;
    for (const auto& input : step.inputs) {
      if (!written.contains(input)) return bypass::unknown_plan;
    }
    for (const auto& output : step.outputs) {
      if (contains(output, "/") || !written.insert(output).second) return bypass::unknown_plan;
    }
  }
  if (!written.contains(std::string(product_name))) return bypass::unknown_plan;
  return {};
}

Planned<> note_traits(Plan& plan, const Step& step) {
  if (step.tool == Tool::preprocessor || step.tool == Tool::host_compiler) {
    CUWELD_TRY(const HostTraits traits, inspect_host_flags({step.words.begin() + 1, step.words.end()}));
    plan.host.records_locations |= traits.records_locations;
    plan.host.debug_information |= traits.debug_information;
    plan.host.assembles_alone &= traits.assembles_alone;
  }
  if (step.tool == Tool::preprocessor) {
    const auto part = [&](std::string_view macro) { return parse_number<uint8_t>(value_behind(step.words, macro)); };
    plan.toolkit_version =
        (100 * part("-D__CUDACC_VER_MAJOR__=").value_or(0)) + part("-D__CUDACC_VER_MINOR__=").value_or(0);
  }
  if (step.tool == Tool::cicc) {
    plan.host_is_clang |= has_element(step.words, "--clang");
    for (const auto* word : {"-g", "-generate-line-info", "-lto", "-olto", "--emit-optix-ir", "--clang"}) {
      plan.device_records_locations |= has_element(step.words, word);
    }
  }
  if (has_element(step.words, "--gen_module_id_file"))
    plan.module_id = Path(step.value_after("--module_id_file_name")).filename();
  return {};
}

}  // namespace

Planned<Plan> plan_from(const DryRun& dry_run, const Call& call) {
  if (dry_run.dependency_file != (call.rule ? call.rule->file : "")) return bypass::unknown_plan;
  Plan plan{.environment = dry_run.environment, .diagnostics = dry_run.diagnostics};
  std::map<std::string, int> uses;
  for (const auto& words : dry_run.commands) {
    const auto tool = tool_of(words);
    if (!tool) return bypass::unknown_plan;
    Step step{.tool = *tool, .words = words};
    step.name = name_of(step);
    if (const int count = ++uses[step.name]; count > 1) step.name += formatted(" ({})", count);
    declare_files(step, call);
    CUWELD_CHECK(note_traits(plan, step));
    plan.steps.push_back(std::move(step));
  }
  // clang writes "lambda at FILE:LINE" into __PRETTY_FUNCTION__, and cicc follows it.
  plan.host.records_locations |= plan.host_is_clang;
  plan.device_records_locations |= call.passes_options_to_cicc;
  if (plan.find(Tool::host_compiler) != nullptr) CUWELD_CHECK(connect_host_half(plan));
  CUWELD_CHECK(check_edges(plan));
  return plan;
}

}  // namespace cuweld::plan
