#include "project/target_rules.h"

#include "flags/editing.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/process.h"
#include "project/host_compile.h"
#include "project/native_call.h"

namespace cuweld::project {
namespace {

bool is_compiler_cache(const std::string& word) {
  return has_element(Words{"ccache", "sccache", "cuweld"}, Path(word).filename().native());
}

bool has_device_work(const flags::Arguments& arguments) {
  return !flags::cuda_source_of(arguments).empty() || flags::has(arguments, flags::Role::device_link);
}

// Such as `--version`, and the made-up file with which CMake asks for the toolkit's folders.
bool is_question(const flags::Arguments& arguments) {
  return !flags::has(arguments, flags::Role::output) && !has_device_work(arguments);
}

bool needs_repairs(const flags::Arguments& arguments, const Settings& settings) {
  if (is_question(arguments) || flags::has(arguments, flags::Role::query)) return false;
  // A link, or a host file, takes the project's flags too. Those are not translated for clang.
  return has_device_work(arguments) || settings.clang.empty();
}

}  // namespace

Result<int> compile_for_target(const Job& job, const Words& command) {
  const auto position_of = [&](const char* variable) {
    return static_cast<size_t>(std::ranges::find(command, job.fields.one(variable)) - command.begin());
  };
  const size_t cuda = position_of("CMAKE_CUDA_COMPILER");
  const size_t host = std::min(position_of("CMAKE_C_COMPILER"), position_of("CMAKE_CXX_COMPILER"));
  if (host < cuda) return compile_host(job, command, host);
  // find_package(cuweld) may have come after CMake set itself up for clang, whose commands then need no translation.
  if (cuda == command.size() || contains(Path(command[cuda]).filename().native(), "clang"))
    return tl::unexpected(os::replace_process({.words = command}));

  const auto compiler = command.begin() + static_cast<ptrdiff_t>(cuda);
  if (std::all_of(command.begin(), compiler, is_compiler_cache))
    return compile_native(job, {compiler + 1, command.end()});
  return tl::unexpected(os::replace_process({.words = command, .environment = {{job_variable, job.path}}}));
}

Path build_directory_of_stand_in(const Path& program) {
  // BUILD/cuweld/toolkit-DIGEST/bin/nvcc
  const Path mirror =
      os::absolute_path(os::find_program(program.native()).value_or(program)).parent_path().parent_path();
  const Path build_directory = mirror.parent_path().parent_path();
  const bool is_ours = mirror.filename().native().starts_with("toolkit-") && os::exists(settings_path(build_directory));
  return is_ours ? build_directory : Path();
}

Result<int> stand_in_for_nvcc(const Path& build_directory, const Words& words) {
  if (const auto job_path = os::variable(job_variable)) {
    CUWELD_TRY(const Job job, read_job(*job_path));
    return compile_native(job, words);
  }
  CUWELD_TRY(const Settings settings, read_settings(build_directory));
  auto arguments = parse_with_options_files(words);
  if (!arguments || !needs_repairs(*arguments, settings)) {
    Words command{settings.toolkit.nvcc};
    append(command, words);
    return tl::unexpected(os::replace_process({.words = command}));
  }
  for (auto& argument : *arguments) argument.origin = "the project's own call of nvcc";
  // A copy of FindCUDA that the project includes by its path always defines this.
  const bool is_legacy = has_element(flags::values_of(*arguments, flags::Role::define), "NVCC");
  repair::Ledger ledger(settings.policy);
  return compile_cuda(settings, {.arguments = *arguments, .is_legacy = is_legacy}, ledger);
}

}  // namespace cuweld::project
