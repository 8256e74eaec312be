#include "cli/after_build.h"
#include "cli/before_build.h"
#include "cli/build_options.h"
#include "cli/remote_report.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/terminal.h"
#include "project/commands.h"
#include "project/configure.h"
#include "project/settings.h"
#include "repair/journal.h"

namespace cuweld::cli {
namespace {

void warn_of_idle_patterns(project::Settings settings) {
  const auto notes = project::read_commands(settings.build_directory);
  for (const auto& pattern : Words(settings.debug_patterns)) {
    settings.debug_patterns = {pattern};
    if (std::ranges::none_of(notes, [&](const auto& note) { return settings.debugs(note.target, note.source); })) {
      os::print_error(formatted("cuweld: warning: --debug={} matches no target and no source\n", pattern));
    }
  }
}

// CMake knows the generators; cuweld's launchers work with these.
Result<> check_generator(const std::string& generator) {
  const Words usable{"Ninja", "Ninja Multi-Config", "Unix Makefiles"};
  if (generator.empty() ||
      std::ranges::any_of(usable, [&](const std::string& name) { return generator.ends_with(name); }))
    return {};
  const auto near = nearest(generator, usable);
  return fail("-G cannot be {}; {}", generator,
              near ? formatted("did you mean {}?", *near) : "it takes " + join(usable, ", "));
}

}  // namespace

Result<int> run_build(const BuildRequest& request) {
  const project::Options& options = request.options;
  const Path state = project::state_folder(options.build_directory);
  CUWELD_CHECK(os::make_directories(state));
  FinishedBuild finished{.source_directory = options.source_directory,
                         .build_directory = options.build_directory,
                         .log = state / "log",
                         .started_ns = os::now_ns(),
                         .verbose = request.run.verbose,
                         .trace_file = request.trace_file};
  const bool options_changed = !project::is_configured(options);
  project::Progress progress(
      finished.log, request.run.verbose ? project::Progress::Detail::everything : project::Progress::Detail::usual);
  prepare_engine(finished);
  CUWELD_TRY(const project::Built built, project::build(options, request.run, progress));

  const auto settings = project::read_settings(options.build_directory);
  if (settings) finished.nvcc = settings->toolkit.nvcc;
  const std::string label = os::styled("repaired", os::Style::yellow) + "  ";
  const std::string repairs = repair::describe(repair::read_journal(options.build_directory), label);
  if (!repairs.empty()) os::print('\n' + repairs);
  if (built.status != 0) explain_failure(finished);
  if (!built.configured) {
    finish_remote_work();
    return built.status;
  }

  if (settings && built.status == 0 && options_changed && request.run.targets.empty()) warn_of_idle_patterns(*settings);
  write_editor_database(finished);
  const Result<> kernels = built.status == 0 ? report_kernels(finished) : Result<>{};
  report_engine(finished);
  CUWELD_CHECK(kernels);
  return built.status;
}

Command build_command() {
  return {.name = "build",
          .summary = "Configure and build a CMake project, repairing what stands in the way",
          .description =
              "Builds the project as it is, and writes only to the build folder. Then it lists the repairs that it "
              "made, the kernels, and what the cache saved. Options stay with the build folder, so a bare `cuweld "
              "build` repeats the last one, and plain ninja or make works there too.",
          .options = build_options(),
          .rest_name = "CMAKE_ARGS",
          .examples = {{.line = "cuweld build", .effect = "Build the project in this folder into ./build."},
                       {.line = "cuweld build old-project -B out --arch 80,86 --config Release",
                        .effect = "Build for two GPUs, whatever the project asks for."},
                       {.line = "cuweld build --debug=solver", .effect = "Make the target solver ready for cuda-gdb."}},
          .run = [](const Given& given) -> Result<int> {
            CUWELD_TRY(const BuildRequest request, build_request_from(given));
            CUWELD_CHECK(check_generator(request.options.generator));
            // Options that cuweld refuses are not kept, so the last good ones still hold.
            Result<int> status = run_build(request);
            if (status || project::is_configured(request.options))
              CUWELD_CHECK(project::write_options(request.options));
            return status;
          }};
}

}  // namespace cuweld::cli
