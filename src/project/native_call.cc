#include "project/native_call.h"

#include "flags/editing.h"
#include "os/files.h"
#include "project/cuda_compiler.h"
#include "project/legacy_call.h"

namespace cuweld::project {
namespace {

using flags::Role;

std::string setting_behind(const flags::Argument& argument, const Job& job, const std::string& language) {
  const std::string flags_variable = formatted("CMAKE_{}_FLAGS", language);
  const std::string text = flags::text_of(argument);
  for (const auto& variable : {flags_variable, flags_variable + job.configuration_suffix()}) {
    if (contains(' ' + join(job.shell_words(variable), " ") + ' ', ' ' + text + ' ')) return variable;
  }
  for (const std::string property : {"COMPILE_OPTIONS", "COMPILE_FLAGS"}) {
    if (contains(replace_all(job.fields.one("target-" + property), ";", " "), text)) return property;
  }
  switch (argument.role) {
    case Role::define:
      return contains(job.fields.one("target-COMPILE_DEFINITIONS"), argument.value)
                 ? "COMPILE_DEFINITIONS"
                 : "CMake, a linked target or the source's properties";
    case Role::include_path:
    case Role::system_include_path:
      return contains(job.fields.one("target-INCLUDE_DIRECTORIES"), argument.value) ? "INCLUDE_DIRECTORIES"
                                                                                    : "a linked target";
    case Role::generate_code:
    case Role::gpu_architecture:
      return "CUDA_ARCHITECTURES";
    case Role::standard:
      return language + "_STANDARD";
    case Role::host_compiler:
      return "CMAKE_CUDA_HOST_COMPILER";
    case Role::relocatable:
    case Role::compile_relocatable:
      return "CUDA_SEPARABLE_COMPILATION";
    default:
      return "CMake";
  }
}

// Flags that stock CMake never applied may be stale, and must not break a build that passes without them.
bool nvcc_takes(const Settings& settings, const CudaCall& call) {
  repair::Ledger ledger(settings.policy);
  Words words = flags::render(prepare(settings, call, ledger).arguments);
  words.emplace_back("--dryrun");
  return run::compile({.compiler = settings.toolkit.nvcc, .words = words}).status == 0;
}

void add_legacy_flags(CudaCall& call, const Job& job) {
  for (auto& flag : legacy_nvcc_flags(job, job.configuration_suffix())) {
    if (contains(flags::text_of(flag), "$<")) {
      call.ignored.push_back({flags::text_of(flag), flag.origin, "a generator expression reaches only legacy targets"});
    } else {
      call.legacy_flags.push_back(std::move(flag));
    }
  }
  const bool doubtful = flags::has(call.legacy_flags, Role::unknown) || flags::has(call.legacy_flags, Role::input);
  if (!doubtful || !job.settings.clang.empty() || nvcc_takes(job.settings, call)) return;
  for (const auto& flag : flags::extract(call.legacy_flags, {Role::unknown, Role::input})) {
    call.ignored.push_back({flags::text_of(flag), flag.origin, "nvcc refuses it, and CMake would not have passed it"});
  }
}

}  // namespace

Result<flags::Arguments> parse_with_options_files(const Words& words) {
  return flags::expand_options_files(
      flags::parse_nvcc(words), [](const Path& path) { return os::read_file(path, flags::options_file_size_limit); });
}

Job for_configuration_of(Job job, const Words& words) {
  constexpr std::string_view marker = "-DCMAKE_INTDIR=";
  for (const auto& word : words) {
    if (word.starts_with(marker)) job.fields.add("configuration", replace_all(word.substr(marker.size()), "\"", ""));
  }
  return job;
}

void attribute(flags::Arguments& arguments, const Job& job, const std::string& language) {
  const std::string place = job.place();
  for (auto& argument : arguments) argument.origin = origin_at(setting_behind(argument, job, language), place);
}

Result<int> compile_native(const Job& target_job, const Words& words) {
  const Job job = for_configuration_of(target_job, words);
  CudaCall call{.job = job.path, .target = job.target(), .prints_figures = job.fields.is_on("CUDA_BUILD_CUBIN")};
  CUWELD_TRY(call.arguments, parse_with_options_files(words));
  attribute(call.arguments, job, "CUDA");
  if (job.fields.one("target-CUDA_ARCHITECTURES") == "native" && !flags::has(call.arguments, Role::gpu_architecture)) {
    call.arguments.push_back(
        flags::make_argument(Role::gpu_architecture, "native", origin_at("CUDA_ARCHITECTURES", job.place())));
  }
  // CMake writes the variable's -ccbin first.
  if (std::ranges::count(call.arguments, Role::host_compiler, &flags::Argument::role) > 1) {
    const auto first = std::ranges::find(call.arguments, Role::host_compiler, &flags::Argument::role);
    call.host_compiler = *first;
    call.host_compilers_clash = true;
    call.arguments.erase(first);
  }
  add_legacy_flags(call, job);
  repair::Ledger ledger(job.settings.policy);
  return compile_cuda(job.settings, call, ledger);
}

}  // namespace cuweld::project
