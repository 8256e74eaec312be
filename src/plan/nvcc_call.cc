#include "base/quoting.h"
#include "plan/call.h"
#include "plan/host_flags.h"

namespace cuweld::plan {
namespace {

using flags::Role;

// The words of every -Xtool option with this long name.
Words passed_through(const flags::Arguments& arguments, std::string_view name) {
  Words words;
  for (const auto& argument : arguments) {
    if (argument.spec != nullptr && argument.spec->name == name) append(words, split(argument.value, ", "));
  }
  return words;
}

// A path among a tool's own options is an input or an output that the plan does not declare.
bool may_name_a_file(const std::string& word) {
  const size_t dot = word.rfind('.');
  const bool has_extension = dot != std::string::npos && !parse_number(std::string_view(word).substr(dot + 1));
  return has_extension || contains(word, "/") || contains(word, "file") || contains(word, "-optf") ||
         contains(word, "controls") || contains(word, "-time") || contains(word, "-keep");
}

Planned<> check_options(const flags::Arguments& arguments) {
  for (const Role role : {Role::preprocess, Role::link, Role::query}) {
    if (has(arguments, role)) return bypass::not_a_compile;
  }
  for (const Role role : {Role::keeps_intermediates, Role::traces, Role::output_directory}) {
    if (has(arguments, role)) return bypass::side_files;
  }
  for (const auto* tool :
       {"--ptxas-options", "--cicc-options", "--cudafe-options", "--fatbin-options", "--nvlink-options"}) {
    if (std::ranges::any_of(passed_through(arguments, tool), may_name_a_file)) return bypass::side_files;
  }
  for (const auto& argument : arguments) {
    const std::string_view name = argument.spec != nullptr ? argument.spec->name : "";
    if (starts_with_any(name, {"--source-in-ptx", "--host-linker-script", "--augment-host", "--verbose2"})) {
      return bypass::side_files;
    }
    if (name == "--fdevice-syntax-only" || name.ends_with("relocatable-link")) return bypass::not_a_compile;
  }
  return inspect_host_flags(values_of(arguments, Role::unknown)).map([](const HostTraits&) {});
}

std::string default_output(const flags::Arguments& arguments, const Path& source) {
  const auto device_only = std::ranges::find(arguments, Role::compile_device_only, &flags::Argument::role);
  const std::string extension = device_only == arguments.end() ? "o" : replace_all(device_only->spec->name, "-", "");
  return formatted("{}.{}", source.stem(), extension);
}

std::optional<DependencyRule> dependency_rule(const flags::Arguments& arguments, const std::string& output) {
  const bool all_headers = has(arguments, Role::write_dependencies);
  if (!all_headers && !has(arguments, Role::write_user_dependencies)) return std::nullopt;
  return DependencyRule{
      .file = last_value(arguments, Role::dependency_file).value_or(Path(output).replace_extension("d")),
      .target = last_value(arguments, Role::dependency_target).value_or(output),
      .with_system_headers = all_headers,
      .with_phony_targets = has(arguments, Role::phony_dependencies)};
}

void add_key_words(Call& call, const flags::Argument& argument) {
  constexpr std::array outside_the_key{Role::output, Role::dependency_file, Role::dependency_target,
                                       Role::phony_dependencies, Role::scheduling};
  constexpr std::array paths{Role::input,       Role::include_path,  Role::system_include_path,
                             Role::pre_include, Role::host_compiler, Role::library_path};
  if (argument.spec != nullptr) {
    if (has_element(outside_the_key, argument.role)) return;
    call.words.push_back({.text = std::string(argument.spec->name)});
    if (argument.spec->takes == flags::Value::none) return;
  }
  call.words.push_back({.text = argument.value, .is_path = has_element(paths, argument.role)});
}

}  // namespace

Planned<Call> classify_nvcc(const flags::Arguments& arguments) {
  CUWELD_CHECK(check_options(arguments));
  const Words inputs = values_of(arguments, Role::input);
  const Words outputs = values_of(arguments, Role::output);
  const bool compiles = has(arguments, Role::compile) || has(arguments, Role::compile_relocatable) ||
                        has(arguments, Role::compile_device_only);
  // nvcc warns of a repeated output or rule option, and these are not in the key.
  for (const Role role : {Role::output, Role::dependency_file, Role::dependency_target}) {
    if (values_of(arguments, role).size() > 1) return bypass::unknown_option;
  }
  Call call;
  if (has(arguments, Role::device_link)) {
    const auto is_source = [](const std::string& input) { return Path(input).extension().string().starts_with(".c"); };
    if (outputs.empty() || std::ranges::any_of(inputs, is_source)) return bypass::not_a_compile;
    call.kind = Call::Kind::device_link;
  } else {
    if (!compiles || inputs.empty()) return bypass::not_a_compile;
    if (inputs.size() > 1) return bypass::several_sources;
    call.source = inputs[0];
    const bool is_cuda =
        has(arguments, Role::language) ? last_value(arguments, Role::language) == "cu" : call.source.ends_with(".cu");
    if (!is_cuda) return bypass::not_a_compile;
  }
  call.output = outputs.empty() ? default_output(arguments, call.source) : outputs[0];
  call.rule = dependency_rule(arguments, call.output);
  const bool stray_rule_options = has(arguments, Role::dependency_file) || has(arguments, Role::dependency_target) ||
                                  has(arguments, Role::phony_dependencies);
  if (call.rule ? call.source.empty() : stray_rule_options) return bypass::unknown_option;

  for (const auto& argument : arguments) add_key_words(call, argument);
  call.native_gpu = last_value(arguments, Role::gpu_architecture) == "native";
  call.native_cpu =
      std::ranges::any_of(call.words, [](const Call::Word& word) { return contains(word.text, "=native"); });
  call.has_seed = has(arguments, Role::random_seed);
  call.passes_options_to_cicc = !passed_through(arguments, "--cicc-options").empty();
  const Words ptxas_words = passed_through(arguments, "--ptxas-options");
  call.prints_figures =
      has(arguments, Role::resource_usage) || has_element(ptxas_words, "-v") || has_element(ptxas_words, "--verbose");
  return call;
}

Words portable_words(const Call& call, const Roots& roots) {
  Words words;
  for (const auto& word : call.words) words.push_back(word.is_path ? roots.portable_path(word.text) : word.text);
  return words;
}

}  // namespace cuweld::plan
