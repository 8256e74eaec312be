#include "project/attempts.h"

#include "link/inputs.h"
#include "os/files.h"
#include "os/mapped_file.h"
#include "plan/make_rules.h"
#include "project/wishes.h"
#include "repair/field_sharing.h"

namespace cuweld::project {
namespace {

using repair::Remedy;

repair::Failure failure_of(const Attempts& attempts, std::string_view diagnostics) {
  return {diagnostics, attempts.settings.toolkit, attempts.source, attempts.is_cuda, attempts.host_compiler};
}

bool may_miss_runtime(const Attempts& attempts) {
  return attempts.settings.toolkit.version.major >= 13 && !attempts.object.empty();
}

// C takes a call of an undeclared function, which would then fail only in the link.
std::vector<Remedy> remedies_after(const Attempts& attempts, const run::Outcome& outcome) {
  if (outcome.status != 0) return repair::remedies_for(failure_of(attempts, outcome.err + outcome.out));
  if (!may_miss_runtime(attempts) || attempts.source.extension() != ".c") return {};
  Words removed = undefined_symbols_of(attempts.object);
  std::erase_if(removed, [](const std::string& name) {
    return !name.starts_with("cudaThread") && !name.starts_with("cudaSetDouble");
  });
  return repair::remedies_for(failure_of(attempts, join(removed, " ")));
}

void add_dependency(const Attempts& attempts, const Path& file) {
  if (attempts.dependency_file.empty()) return;
  // ninja 1.11 misreads some characters there, so the build folder's own path stays out where it can.
  const Path& top = attempts.settings.build_directory;
  const bool runs_at_top = os::current_directory() == top;
  if (auto rules = os::read_file(attempts.dependency_file)) {
    const Path named = runs_at_top ? file.lexically_relative(top) : file;
    (void)os::write_atomically(attempts.dependency_file, with_dependency(std::move(*rules), named));
  }
}

void share_old_fields(const Attempts& attempts, std::vector<Remedy>& remedies, run::Outcome& outcome) {
  const Path& build_directory = attempts.settings.build_directory;
  const repair::FieldSharing sharing(build_directory);
  if (std::ranges::any_of(remedies, repair::restores_old_fields)) {
    if (sharing.note_reader(attempts.object)) {
      outcome.err +=
          wish_notice(build_directory, "files that call cudaGetDeviceProperties must fill its old fields too");
    }
    return;
  }
  sharing.forget(attempts.object);
  if (!has_element(undefined_symbols_of(attempts.object), "cudaGetDeviceProperties")) return;
  if (sharing.note_filler(attempts.object)) {
    if (const auto remedy = repair::old_fields_remedy(failure_of(attempts, ""))) {
      remedies.push_back(*remedy);
      outcome = attempts.compile(remedies, {});
    }
  }
  add_dependency(attempts, sharing.stamp());
}

struct Trial {
  run::Outcome outcome;
  std::vector<Remedy> remedies;
};

Trial try_remedies(const Attempts& attempts, run::Retry::Mode mode) {
  Trial trial{.outcome = {.retry = {.mode = mode}}};
  std::vector<Remedy> called_for;
  for (bool again = true; again;) {
    trial.outcome = attempts.compile(trial.remedies, trial.outcome.retry);
    called_for = remedies_after(attempts, trial.outcome);
    again = false;
    for (const auto& remedy : called_for) {
      if (has_element(trial.remedies, remedy) || !attempts.ledger.allows(remedy.name)) continue;
      trial.remedies.push_back(remedy);
      again = true;
    }
  }
  // One that is still called for did not help: its sign had another cause.
  std::erase_if(trial.remedies, [&](const Remedy& remedy) { return has_element(called_for, remedy); });
  return trial;
}

}  // namespace

run::Outcome compile_with_remedies(const Attempts& attempts) {
  using Mode = run::Retry::Mode;
  Trial trial = try_remedies(attempts, Mode::may_recall);
  if (trial.outcome.retry.mode == Mode::recalled) trial = try_remedies(attempts, Mode::notes_failure);
  auto& [outcome, remedies] = trial;
  if (outcome.status == 0 && may_miss_runtime(attempts)) share_old_fields(attempts, remedies, outcome);
  if (outcome.status == 0) add_dependency(attempts, settings_path(attempts.settings.build_directory));
  for (const auto& remedy : remedies) {
    attempts.ledger.admit({remedy.name, remedy.change, "", attempts.settings.shown(attempts.source)});
  }
  return outcome;
}

Words undefined_symbols_of(const Path& object) {
  Words names;
  const auto file = os::MappedFile::open(object);
  const auto symbols = file ? link::external_symbols(file->bytes()) : std::nullopt;
  if (!symbols) return names;
  for (const auto& symbol : *symbols) {
    if (!symbol.defined) names.emplace_back(symbol.name);
  }
  return names;
}

std::string with_dependency(std::string rules, const Path& file) {
  size_t end = rules.find('\n');
  while (end != std::string::npos && end > 0 && rules[end - 1] == '\\') end = rules.find('\n', end + 1);
  return rules.insert(std::min(end, rules.size()), " \\\n " + plan::escaped_for_make(file.native()));
}

}  // namespace cuweld::project
