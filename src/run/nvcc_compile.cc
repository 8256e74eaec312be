#include "run/nvcc_compile.h"

#include "flags/editing.h"
#include "os/environment.h"
#include "plan/adapt.h"
#include "run/graph_run.h"
#include "run/header_conditions.h"
#include "run/step_cache.h"

namespace cuweld::run {
namespace {

using Ending = StepResult::End;

Words pre_includes_of(const plan::Step& preprocess) {
  Words names;
  for (size_t i = 1; i < preprocess.words.size(); ++i) {
    if (preprocess.words[i - 1] == "-include" || preprocess.words[i - 1] == "-imacros")
      names.push_back(preprocess.words[i]);
  }
  return names;
}

// Starts when the preprocessors end, and runs beside the compilers.
Result<Conditions> source_conditions(Job& job) {
  Product listing;
  bool shows_location = job.plan.host.records_locations || job.plan.device_records_locations;
  for (const auto& step : job.plan.steps) {
    if (step.tool != plan::Tool::preprocessor) continue;
    const Artifact* text = job.workspace.await(step.outputs[0]);
    if (text == nullptr) return fail("it failed");
    add_dependencies(listing, text->dependencies, job.context);
    shows_location |= text->traits.holds_root || text->traits.reads_path;
  }
  const auto& probe = job.host_probe.get();
  if (!probe || probe->is_script) return fail("the host compiler is a script");
  CUWELD_TRY(Conditions conditions, header_conditions({.files = local_dependencies(listing, job.context),
                                                       .search_path = probe->search_path,
                                                       .pre_includes = pre_includes_of(job.plan.steps[0]),
                                                       .started_ns = job.started_ns},
                                                      job.context));
  if (shows_location || !search_path_is_portable(probe->search_path, job.context)) {
    conditions.require_fact(job.context, fact::location);
  }
  return conditions;
}

Result<Conditions> whole_conditions(Job& job, Result<Conditions> of_sources, const std::vector<StepResult>& results,
                                    const plan::DryRun& dry_run) {
  CUWELD_TRY(Conditions conditions, std::move(of_sources));
  Words programs = driver_files(job.context.request, dry_run);
  for (size_t i = 0; i < results.size(); ++i) {
    if (!results[i].uncacheable.empty()) return fail("{}", results[i].uncacheable);
    conditions.merge(results[i].output.conditions);
    for (const auto& tool : tools_of(job, job.plan.steps[i])) {
      if (!has_element(programs, tool)) programs.push_back(tool);
    }
  }
  if (!require_programs(conditions, programs, job.context, nvcc_folder(dry_run)))
    return fail("a compiler cannot be read");
  return conditions;
}

// The product, or the diagnostics up to the first failure. Nothing if lines must be put right first.
plan::Planned<std::optional<Compiled>> gather(Job& job, std::vector<StepResult>& results) {
  Compiled compiled;
  std::string out;
  std::string err = job.plan.diagnostics;
  bool abandoned = false;
  for (size_t i = 0; i < results.size() && compiled.status == 0; ++i) {
    StepResult& result = results[i];
    if (result.end == Ending::unexplained) return plan::bypass::unexplained_failure;
    if (result.end == Ending::needs_true_lines) return std::nullopt;
    abandoned |= result.end == Ending::abandoned;
    out += result.output.out;
    err += result.output.err;
    compiled.status = result.status;
    const plan::Step& step = job.plan.steps[i];
    if (!result.succeeded() || step.outputs.empty()) continue;
    if (step.outputs[0] == plan::product_name) compiled.product.output = std::move(result.output.files[0]);
    if (step.tool != plan::Tool::preprocessor) continue;
    add_dependencies(compiled.product, job.workspace.await(step.outputs[0])->dependencies, job.context);
  }
  if (abandoned && compiled.status == 0) return plan::bypass::unexplained_failure;
  set_diagnostics(compiled.product, out, err, job.context);
  return compiled;
}

std::shared_future<std::optional<HostProbe>> start_host_probe(const plan::Plan& plan, const Context& context,
                                                              const os::EnvironmentChanges& environment) {
  os::Command preprocess{.words = plan.steps[0].words, .environment = environment};
  preprocess.words[0] = locate(preprocess.words[0], environment).value_or("");
  return std::async(std::launch::async, probe_host_compiler, preprocess, context.call.source);
}

void note_reference(Product& product, Job& job, const plan::Adaptation& how, const std::vector<StepResult>& results) {
  const auto seed = seed_of(job);
  const bool has_arbitrary_id = std::ranges::any_of(
      results, [](const StepResult& result) { return result.output.conditions.facts.contains(fact::output); });
  product.reference_words = plan::reference_words(job.plan, how, seed);
  product.comparable = (seed || !has_arbitrary_id) && !contains(product.output, job.workspace.path_of("").native()) &&
                       !contains(product.output, ".gnu.lto_");
}

auto run_dry(const Path& compiler, const Words& words) {
  os::Command command{.words = {compiler}};
  append(command.words, plan::dry_run_words());
  append(command.words, words);
  return os::run_captured(command);
}

}  // namespace

plan::Planned<plan::DryRun> ask_for_plan(const Request& request) {
  auto finished = run_dry(request.compiler, request.words);
  // Under --threads, CUDA 12.0 tries to read the messages of steps that it did not run.
  if (finished && finished->status != 0 && contains(finished->err, "Could not open input file")) {
    flags::Arguments arguments = flags::parse_nvcc(request.words);
    flags::extract(arguments, {flags::Role::scheduling});
    finished = run_dry(request.compiler, flags::render(arguments));
  }
  if (!finished || finished->status != 0) return plan::bypass::rejected_by_compiler;
  if (!finished->out.empty()) return plan::bypass::unknown_plan;
  return plan::parse_dry_run(finished->err);
}

os::EnvironmentChanges environment_of(const plan::DryRun& dry_run) {
  os::EnvironmentChanges environment(dry_run.environment.begin(), dry_run.environment.end());
  // Where gcc is a link to ccache, scratch files would only fill its cache.
  environment["CCACHE_DISABLE"] = "1";
  return environment;
}

Path nvcc_folder(const plan::DryRun& dry_run) {
  const auto folder = dry_run.environment.find("_HERE_");
  return folder == dry_run.environment.end() ? Path() : Path(folder->second);
}

Words driver_files(const Request& request, const plan::DryRun& dry_run) {
  Words files{request.compiler};
  const Path folder = nvcc_folder(dry_run);
  for (const auto* name : {"nvcc", "nvcc.profile"}) {
    if (!folder.empty() && os::is_file(folder / name)) files.push_back(folder / name);
  }
  return files;
}

plan::Planned<Compiled> compile_in_steps(const Context& context, Experience& experience) {
  const plan::Adaptation how{.source_name = context.source_name,
                             .adds_figures = context.request.wants_figures && !context.call.prints_figures,
                             .fast = context.fast};
  // nvcc must place this option itself: it also writes ptxas's options into the fatbin.
  Request request = context.request;
  if (how.adds_figures) append(request.words, {"-Xptxas", "-v"});
  CUWELD_TRY(const plan::DryRun dry_run, ask_for_plan(request));
  CUWELD_TRY(plan::Plan plan, plan::plan_from(dry_run, context.call));
  plan::adapt(plan, how);
  Scheduler scheduler;
  // The second round is for a host compiler that warned about misplaced lines.
  for (int round = 0; round < 2; ++round) {
    CUWELD_TRY(const auto workspace, Workspace::create());
    Job job{.context = context,
            .plan = plan,
            .experience = experience,
            .workspace = *workspace,
            .scheduler = scheduler,
            .environment = environment_of(dry_run),
            .started_ns = os::file_clock_ns(),
            .learned = experience};
    job.learned.device_warns = false;
    job.host_probe = start_host_probe(plan, context, job.environment);
    auto of_sources = std::async(std::launch::async, source_conditions, std::ref(job));
    auto results = run_graph(job);
    of_sources.wait();
    experience = job.learned;
    CUWELD_TRY(auto compiled, gather(job, results));
    if (!compiled) continue;
    compiled->steps = job.records;
    if (compiled->status == 0) {
      compiled->conditions = whole_conditions(job, of_sources.get(), results, dry_run);
      note_reference(compiled->product, job, how, results);
    }
    return std::move(*compiled);
  }
  return plan::bypass::unexplained_failure;
}

}  // namespace cuweld::run
