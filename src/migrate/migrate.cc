#include "migrate/migrate.h"

#include "migrate/migration.h"

namespace cuweld::migrate {
namespace {

void collect_changes(Migration& migration) {
  const bool deletes_copy = migration.is_legacy() && !migration.module_stays && !migration.keeps_copy;
  for (ScriptFile& file : migration.tree.scripts) {
    if (file.vendored) {
      if (deletes_copy && file.writable && !file.text.empty())
        migration.outcome.changes.push_back({file.name, file.text});
      continue;
    }
    remove_emptied_blocks(file);
    std::string edited = print(file);
    if (edited == file.text) continue;
    if (file.writable) {
      migration.outcome.changes.push_back({file.name, file.text, std::move(edited)});
    } else {
      const auto same = std::ranges::mismatch(file.text, edited).in1;
      migration.outcome.left.push_back({file.name, static_cast<int>(std::count(file.text.begin(), same, '\n')) + 1,
                                        "this file needs changes, but it lies outside the source folder"});
    }
  }
  std::ranges::sort(migration.outcome.changes, {}, &Change::name);
}

void sort_findings(std::vector<Finding>& findings) {
  std::sort(findings.begin(), findings.end());
  findings.erase(std::unique(findings.begin(), findings.end()), findings.end());
}

}  // namespace

Result<Outcome> migrate(Tree& tree, const ToolkitLimits& toolkit) {
  CUWELD_TRY(Flow flow, follow(tree));
  Migration migration(tree, std::move(flow), toolkit);
  for (const auto pass :
       {survey, rewrite_settings, rewrite_results, plan_flags, rewrite_flags, settle_standard, guard_host_options,
        rewrite_calls, rewrite_separable_steps, set_up_language, raise_minimum, rewrite_package_files}) {
    pass(migration);
  }
  collect_changes(migration);

  Outcome& outcome = migration.outcome;
  outcome.source_repairs = migration.sources.repairs;
  outcome.needs_nvcc_macro = migration.sources.tests_nvcc_macro;
  for (auto* findings : {&outcome.left, &outcome.notes, &outcome.source_repairs}) sort_findings(*findings);
  return std::move(outcome);
}

}  // namespace cuweld::migrate
