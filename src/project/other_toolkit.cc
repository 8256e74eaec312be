#include "project/other_toolkit.h"

#include "flags/editing.h"
#include "os/files.h"
#include "project/attempts.h"
#include "project/commands.h"
#include "project/cuda_compiler.h"
#include "toolchain/search.h"

namespace cuweld::project {
namespace {

using flags::Role;

// The call as a configure step with the other toolkit would make it.
CudaCall moved_to(CudaCall call, const toolchain::Toolkit& from, const toolchain::Toolkit& to, const Path& output) {
  flags::extract(call.arguments, {Role::output, Role::write_dependencies, Role::write_user_dependencies,
                                  Role::dependency_file, Role::dependency_target, Role::phony_dependencies});
  call.arguments.push_back(flags::make_argument(Role::output, output.native()));
  const Path old_headers = os::real_path(from.target.include_directory);
  for (auto& argument : call.arguments) {
    const bool is_folder = argument.role == Role::include_path || argument.role == Role::system_include_path;
    const Path folder = is_folder ? os::real_path(argument.value) : Path();
    if (is_folder && (folder == old_headers || folder == old_headers / "cccl")) {
      argument = flags::single_item(argument.role, to.target.include_directory.native(), argument.origin);
    }
  }
  // CMake writes out the toolkit's default architecture for a native target that names none.
  const auto is_default = [&](const flags::GpuCode& code) { return code.architecture == from.default_architecture(); };
  const auto codes = flags::requested_code(call.arguments);
  if (!call.is_legacy && codes && std::ranges::all_of(*codes, is_default)) flags::extract_architectures(call.arguments);
  return call;
}

bool compiles_with(Settings settings, const CudaCall& call, const toolchain::Toolkit& toolkit, const Path& source) {
  const auto scratch = os::ScratchDirectory::create();
  if (!scratch) return false;
  const CudaCall moved = moved_to(call, settings.toolkit, toolkit, scratch->path() / "trial");
  settings.toolkit = toolkit;
  repair::Ledger ledger(settings.policy);
  const flags::Arguments arguments = prepare(settings, moved, ledger).arguments;
  const auto compile = [&](const std::vector<repair::Remedy>& remedies, const run::Retry& retry) {
    return run_cuda_compiler(settings, with_remedies(arguments, remedies), false, retry).outcome;
  };
  const auto host = flags::last_value(arguments, Role::host_compiler).value_or("");
  return compile_with_remedies({settings, ledger, source, {}, {}, true, host, compile}).status == 0;
}

// Any error of a file's first compile may be the toolkit's doing. Later ones are mostly slips in an edit, and must
// show at once.
bool is_first_compile(const Settings& settings, const CudaCall& call) {
  const auto output = flags::last_value(call.arguments, Role::output);
  return output && !flags::cuda_source_of(call.arguments).empty() &&
         !has_command(settings.build_directory, os::absolute_path(*output));
}

std::string first_error_in(std::string_view diagnostics) {
  for (const auto line : lines_of(diagnostics)) {
    const size_t error = std::min(line.find("error"), line.find("fatal"));
    const size_t colon = line.find(':', error);
    if (colon != std::string_view::npos) return std::string(trim(line.substr(colon + 1)));
  }
  return "it fails";
}

}  // namespace

std::optional<Wishes> find_toolkit_that_compiles(const Settings& settings, const CudaCall& call,
                                                 std::string_view diagnostics) {
  const Path source = os::absolute_path(flags::cuda_source_of(call.arguments));
  if (settings.toolkit_is_fixed || settings.cross_compiling) return std::nullopt;
  if (!is_first_compile(settings, call) && !repair::may_suit_another_toolkit({diagnostics, settings.toolkit, source}))
    return std::nullopt;
  // Another compile of this build may have found it already.
  if (const Wishes earlier = read_wishes(settings.build_directory); !earlier.nvcc.empty()) {
    return os::exists(earlier.nvcc) ? std::optional(Wishes{earlier.nvcc, earlier.reason}) : std::nullopt;
  }
  auto toolkits = toolchain::find_toolkits();
  std::ranges::stable_sort(toolkits, std::greater(), &toolchain::Toolkit::version);
  for (const auto& toolkit : toolkits) {
    if (toolkit.version.release() == settings.toolkit.version.release()) continue;
    if (!compiles_with(settings, call, toolkit, source)) continue;
    return Wishes{toolkit.nvcc,
                  formatted("{} cannot compile {} ({}); using {} in {}", settings.toolkit.name(),
                            settings.shown(source), first_error_in(diagnostics), toolkit.name(), toolkit.root)};
  }
  return std::nullopt;
}

}  // namespace cuweld::project
