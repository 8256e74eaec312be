// clang reads a CUDA source once for the host and once for each architecture, and its own dependency file
// shows only the last. We preprocess every pass to learn what the result depends on.
#include "base/quoting.h"
#include "os/files.h"
#include "run/header_conditions.h"
#include "run/host_probe.h"
#include "run/scheduler.h"
#include "run/whole_command.h"

namespace cuweld::run {
namespace {

struct Passes {
  Preprocessing preprocessing;
  Words programs;
  std::vector<plan::Dependency> dependencies;
  bool shows_location = false;
  bool assembler_reads = false;
};

Words preprocessing_form(const Words& job, Passes& passes) {
  Words words;
  for (size_t i = 0; i < job.size(); ++i) {
    const std::string& word = job[i];
    const std::string next = i + 1 < job.size() ? job[i + 1] : "";
    if (word == "-include") passes.preprocessing.pre_includes.push_back(next);
    if (word == "-mlink-builtin-bitcode") passes.programs.push_back(next);
    if (has_element(Words{"-o", "-dependency-file", "-MT", "-fcuda-include-gpubinary"}, word)) {
      ++i;
    } else if (word == "-S" || word == "-emit-obj" || word == "-emit-llvm" || word == "-emit-llvm-bc") {
      append(words, {"-E", "-v"});
    } else if (word != "-sys-header-deps" && word != "-MP" && !word.starts_with("-fembed-offload-object")) {
      words.push_back(word);
    }
  }
  return words;
}

Result<Passes> preprocess_passes(const Context& context, const std::vector<Words>& jobs) {
  Passes passes{.preprocessing = {.started_ns = os::file_clock_ns()}, .programs = {context.request.compiler}};
  for (const auto& job : jobs) {
    passes.programs.push_back(locate(job[0], {}).value_or(job[0]));
    if (job.size() < 2 || job[1] != "-cc1" || job.back() != context.call.source) continue;
    CUWELD_TRY(const auto finished, os::run_captured({.words = preprocessing_form(job, passes)}));
    if (finished.status != 0) return fail("it cannot be preprocessed");
    const plan::Preprocessed text = plan::read_preprocessed(finished.out, context.roots);
    append(passes.dependencies, text.dependencies);
    append(passes.preprocessing.search_path, read_verbose_output(finished.err).search_path);
    passes.shows_location |=
        text.traits.holds_root || text.traits.reads_path || contains(text.bare_text, "__PRETTY_FUNCTION__");
    passes.assembler_reads |= text.traits.assembler_reads;
  }
  if (passes.dependencies.empty()) return fail("clang's jobs are not understood");
  return passes;
}

Result<Conditions> clang_conditions(Passes passes, const Product& product, const Context& context) {
  if (passes.assembler_reads) return fail("it has the assembler read a file");
  passes.preprocessing.files = local_dependencies(product, context);
  CUWELD_TRY(Conditions conditions, header_conditions(passes.preprocessing, context));
  if (!require_programs(conditions, passes.programs, context)) return fail("a compiler cannot be read");
  if (passes.shows_location || context.call.records_locations ||
      !search_path_is_portable(passes.preprocessing.search_path, context)) {
    conditions.require_fact(context, fact::location);
  }
  // ptxas records the sources' times.
  for (const auto& dependency : passes.dependencies) {
    if (context.call.records_locations && !dependency.is_system) {
      conditions.require_fact(context, fact::file_time(context, dependency.path));
    }
  }
  return conditions;
}

}  // namespace

plan::Planned<std::vector<Words>> ask_clang_for_jobs(const Request& request) {
  os::Command command{.words = {request.compiler, "-###"}};
  append(command.words, request.words);
  const auto finished = os::run_captured(command);
  if (!finished || finished->status != 0) return plan::bypass::rejected_by_compiler;
  std::vector<Words> jobs;
  for (const auto line : lines_of(finished->err)) {
    if (!line.starts_with(" \"")) continue;
    jobs.push_back(split_shell_words(line).value_or(Words{}));
    if (jobs.back().empty()) return plan::bypass::unknown_plan;
  }
  return jobs;
}

plan::Planned<Compiled> compile_with_clang(const Context& context, const std::vector<Words>& jobs) {
  Scheduler scheduler;
  const os::Cancellation never;
  const auto slot = scheduler.acquire({}, never);
  auto passes = preprocess_passes(context, jobs);
  const bool runs_ptxas =
      std::ranges::any_of(jobs, [](const Words& job) { return Path(job[0]).filename() == "ptxas"; });
  const bool adds_figures = context.request.wants_figures && !context.call.prints_figures && runs_ptxas;
  CUWELD_TRY(Compiled compiled, run_whole(context, "clang", adds_figures ? Words{"-Xcuda-ptxas", "-v"} : Words{}));
  if (compiled.status != 0) return compiled;
  if (!passes) return plan::bypass::unknown_plan;
  add_dependencies(compiled.product, passes->dependencies, context);
  compiled.product.comparable = false;  // Its names for file-local entities hash the checkout's path.
  compiled.conditions = clang_conditions(std::move(*passes), compiled.product, context);
  return compiled;
}

}  // namespace cuweld::run
