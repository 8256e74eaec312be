#include "plan/adapt.h"

#include "base/format.h"

namespace cuweld::plan {
namespace {

constexpr int first_version_with_seed = 1209;

void name_source_relatively(Step& step, const Plan& plan, const std::string& source_name) {
  // Its hash is part of the module id, and so of every file-local kernel's name.
  step.set_value_after("--orig_src_path_name", source_name);
  if (step.tool != Tool::fatbinary || plan.device_records_locations) return;
  for (auto& word : step.words) {
    if (word.starts_with("--ident=")) word = "--ident=" + source_name;
  }
}

bool splits_host_half(const Plan& plan, bool fast) {
  // Debug information holds the fatbin's size, which the split leaves out.
  return !plan.fatbin_source.empty() && !plan.host_is_clang && plan.host.assembles_alone &&
         (fast || !plan.host.debug_information);
}

// The host half compiles against an empty fatbin, so it waits for no device code, and survives a kernel edit.
void split_host_half(Plan& plan) {
  const std::string assembly = "cuweld-host.s";
  const std::string real_fatbin = "cuweld-fatbin.c";
  Step host = plan.steps.back();
  plan.steps.pop_back();

  Step& fatbinary = *std::ranges::find_if(
      plan.steps, [&](const Step& step) { return has_element(step.outputs, plan.fatbin_source); });
  Step empty{.tool = Tool::fatbinary, .name = "empty fatbin", .outputs = {plan.fatbin_source}};
  for (const auto& word : fatbinary.words) {
    if (!starts_with_any(word, {"--image", "--ident", "--create"})) empty.words.push_back(word);
  }
  empty.words.push_back("--create=" + in_scratch("cuweld-empty.fatbin"));
  fatbinary.rename_output(plan.fatbin_source, real_fatbin);

  Step assemble{.tool = Tool::assembler,
                .name = "assemble",
                .words = {host.words[0]},
                .inputs = {assembly, real_fatbin, plan.fatbin_source},
                .outputs = host.outputs};
  for (const auto& word : host.words) {
    if (starts_with_any(word, {"-m", "-g", "-fdebug-prefix-map=", "-ffile-prefix-map="}))
      assemble.words.push_back(word);
  }
  append(assemble.words, {"-c", "-x", "assembler", in_scratch(whole_assembly_name), "-o", in_scratch(product_name)});

  std::ranges::replace(host.words, std::string("-c"), std::string("-S"));
  host.rename_output(std::string(product_name), assembly);
  append(plan.steps, {empty, host, assemble});
}

// A seed scrambles all of that output, which would tie it to the host code and the output's name.
bool writes_lto(const Step& step) { return has_element(step.words, "-lto") || has_element(step.words, "-olto"); }

std::string quoted_for_list(const std::string& text) { return formatted("\"{}\"", replace_all(text, ",", "\\,")); }

// All that reference words hand to nvcc's tools.
struct ReferenceValues {
  explicit ReferenceValues(const std::string& name)
      : source_name("--orig_src_path_name=" + quoted_for_list(name)), identity("--ident=" + quoted_for_list(name)) {}
  std::string source_name;
  std::string identity;
  std::string seed = "--frandom-seed=";
  std::string figures = "-v";
};

}  // namespace

void adapt(Plan& plan, const Adaptation& how) {
  for (auto& step : plan.steps) {
    name_source_relatively(step, plan, how.source_name);
    // The host half may be reading stubs from a quicker source when this step writes its own.
    if (step.name == plan.stub_step) step.rename_output(plan.stub, "cuweld-device.stub.c");
  }
  if (splits_host_half(plan, how.fast)) split_host_half(plan);
  for (auto& step : plan.steps) {
    if (step.tool == Tool::host_compiler) {
      append(step.words, {"-MD", "-MF", in_scratch(host_dependencies_name), "-MT", "object"});
    }
    if (step.tool == Tool::host_compiler && plan.host.records_locations) {
      // Running a step puts the real folder in place of the first mark of a word.
      step.words.push_back(formatted("-fdebug-prefix-map={}={}", scratch_mark, scratch_mark));
    }
  }
}

bool takes_seed(const Plan& plan) { return plan.toolkit_version >= first_version_with_seed; }

void add_seed(Step& step, uint32_t seed) {
  if (writes_lto(step)) return;
  step.words.insert(step.words.begin() + 1, {"--frandom-seed", std::to_string(seed)});
}

bool is_arbitrary_module_id(std::string_view id, uint32_t seed) {
  // Without a seed, it ends in a hash of the time and a process id.
  const Words parts = split(id, "_");
  const bool random = parts.size() > 2 && parse_number(parts.back()) && parts[parts.size() - 2].size() == 8;
  return random || id.ends_with(formatted("_{:08x}", seed));
}

Step with_own_module_id(const Step& cicc, const Plan& plan) {
  Step step = cicc;
  std::erase(step.inputs, plan.module_id);
  step.outputs.push_back(step.outputs[0] + ".module_id");
  step.set_value_after("--module_id_file_name", in_scratch(step.outputs.back()));
  step.words.insert(step.words.begin() + 1, "--gen_module_id_file");
  return step;
}

Step front_end_of(const Step& cicc, const std::string& input) {
  Step step = cicc;
  step.name += " front end";
  for (auto& word : step.words) {
    if (word == in_scratch(cicc.inputs[0])) word = in_scratch(input);
  }
  step.inputs[0] = input;
  for (const auto& output : cicc.outputs) step.rename_output(output, "front-" + output);
  for (const auto* option : {"--gen_c_file_name", "--gen_device_file_name"}) {
    step.set_value_after(option, in_scratch("front-" + Path(cicc.value_after(option)).filename().string()));
  }
  step.words.insert(step.words.begin() + 1, "-lto");
  return step;
}

Words reference_words(const Plan& plan, const Adaptation& how, std::optional<uint32_t> seed) {
  const ReferenceValues values(how.source_name);
  Words words;
  for (const auto* tool : {"-Xcudafe", "-Xcicc"}) {
    append(words, {tool, values.source_name});
    const bool is_seeded = tool == std::string_view("-Xcudafe") || std::ranges::none_of(plan.steps, writes_lto);
    if (seed && is_seeded) append(words, {tool, values.seed + std::to_string(*seed)});
  }
  if (how.adds_figures) append(words, {"-Xptxas", values.figures});
  if (const Step* fatbinary = plan.find(Tool::fatbinary);
      fatbinary != nullptr && has_element(fatbinary->words, "--ident=" + how.source_name)) {
    append(words, {"-Xfatbin", values.identity});
  }
  return words;
}

bool may_be_reference_words(const Words& words, const std::string& source_name) {
  const ReferenceValues values(source_name);
  for (size_t i = 0; i + 1 < words.size(); i += 2) {
    const std::string& value = words[i + 1];
    const bool is_seed = value.starts_with(values.seed) && parse_number<uint32_t>(value.substr(values.seed.size()));
    if (!has_element(Words{"-Xcudafe", "-Xcicc", "-Xptxas", "-Xfatbin"}, words[i]) ||
        !(is_seed || has_element(Words{values.figures, values.source_name, values.identity}, value))) {
      return false;
    }
  }
  return words.size() % 2 == 0;
}

}  // namespace cuweld::plan
