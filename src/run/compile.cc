#include "run/compile.h"

#include "os/environment.h"
#include "os/files.h"
#include "os/heap.h"
#include "os/process.h"
#include "plan/ptxas_text.h"
#include "run/cached_compile.h"
#include "run/command_key.h"
#include "run/detection.h"
#include "run/history.h"
#include "run/scripts.h"

namespace cuweld::run {
namespace {

// We replace outputs by renaming, which is wrong for a device or a link.
bool is_replaceable(const std::string& path) {
  const auto status = os::link_status_of(path);
  return path != "-" && (!status || status->kind == os::FileStatus::Kind::file);
}

plan::Planned<plan::Call> classify(const Request& request, Words& options_files) {
  if (request.kind == Compiler::clang) return plan::classify_clang(request.words);
  CUWELD_TRY(const auto arguments, nvcc_arguments(request.words, options_files));
  return plan::classify_nvcc(arguments);
}

plan::Planned<Outcome> try_cache(Request request, store::Store& store) {
  if (os::variable_is_on("CUWELD_DISABLE")) return plan::bypass::disabled;
  request.compiler = behind_forwarder(request.compiler);
  Words options_files;
  CUWELD_TRY(const plan::Call call, classify(request, options_files));
  if ((!call.source.empty() && !os::is_file(call.source)) || !is_replaceable(call.output) ||
      (call.rule && !is_replaceable(call.rule->file))) {
    return plan::bypass::special_file;
  }
  CUWELD_TRY(Words variables, compiler_variables());
  const plan::Roots roots = roots_for(request, call);
  FileDigests digests(store);
  const Context context{.request = request,
                        .call = call,
                        .roots = roots,
                        .store = store,
                        .digests = digests,
                        .source_name = call.source.empty() ? "" : roots.relative_name(os::absolute_path(call.source)),
                        .output_name = roots.relative_name(os::absolute_path(call.output)),
                        .variables = std::move(variables),
                        .fast = request.fast || os::variable_is_on("CUWELD_FAST")};
  return compile_through_cache(context, options_files);
}

Outcome run_unchanged(const Request& request, const CompileRecord& record, plan::Bypass reason) {
  os::Command command{.words = record.command};
  const auto asks_for_report = [](const std::string& word) {
    return contains(word, "ptxas") || contains(word, "-usage");
  };
  const bool adds_figures = request.wants_figures && request.kind == Compiler::nvcc && !request.attached &&
                            reason.name != plan::bypass::not_a_compile.value().name &&
                            std::ranges::none_of(request.words, asks_for_report);
  if (adds_figures) append(command.words, {"-Xptxas", "-v"});
  const auto finished = request.attached ? os::run_attached(command) : os::run_captured(command);
  if (!finished) return {.status = 127, .err = formatted("cuweld: {}\n", finished.error().message)};
  const plan::PtxasOutput separated = plan::separate_report(finished->err);
  return {.status = finished->status,
          .out = finished->out,
          .err = adds_figures ? separated.rest : finished->err,
          .record = {.bypass = std::string(reason.name), .ptxas_report = separated.report}};
}

// By the words alone, so that a bypassed command has a record too.
CompileRecord record_for(const Request& request) {
  CompileRecord record{.directory = os::current_directory(), .command = {request.compiler}, .started_ns = os::now_ns()};
  append(record.command, request.words);
  const auto arguments = flags::parse_nvcc(request.words);
  if (const auto output = last_value(arguments, flags::Role::output)) record.output = os::absolute_path(*output);
  for (const auto& input : values_of(arguments, flags::Role::input)) {
    if (Path(input).extension().native().starts_with(".c") && os::is_file(input))
      record.source = os::absolute_path(input);
  }
  return record;
}

void count_outcome(store::Store& store, const CompileRecord& record) {
  for (const auto& step : record.steps) store.count(step.reused ? "steps-reused" : "steps-run");
  if (record.reuse == Reuse::bypassed) {
    store.count("bypass:" + record.bypass);
  } else if (record.status != 0) {
    store.count("failed");
  } else {
    store.count(record.reuse == Reuse::whole ? "hits" : record.reuse == Reuse::some_steps ? "partial-hits" : "misses");
  }
}

}  // namespace

Outcome compile(const Request& request) {
  if (auto answer = answer_detection(request)) return std::move(*answer);
  os::use_huge_pages();
  CompileRecord record = record_for(request);
  store::Store store;
  auto cached = try_cache(request, store);
  if (!cached && request.retry.mode == Retry::Mode::recalled) return {.status = 1, .retry = request.retry};
  if (cached && cached->retry.mode == Retry::Mode::recalled) return std::move(*cached);
  Outcome outcome = cached ? std::move(*cached) : run_unchanged(request, record, cached.error());

  record.status = outcome.status;
  record.reuse = outcome.record.reuse;
  record.bypass = outcome.record.bypass;
  record.ptxas_report = outcome.record.ptxas_report;
  record.steps = outcome.record.steps;
  record.duration_ns = os::now_ns() - record.started_ns;
  count_outcome(store, record);
  if (!cached && !record.source.empty()) {
    save_history(
        store,
        {.source = record.source, .output = record.output, .account = {"it bypassed the cache: " + record.bypass}});
  }
  if (!request.build_directory.empty() && !record.output.empty()) write_record(request.build_directory, record);
  outcome.record = std::move(record);
  return outcome;
}

}  // namespace cuweld::run
