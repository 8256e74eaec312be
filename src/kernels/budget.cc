#include "kernels/budget.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "kernels/changes.h"
#include "kernels/json.h"
#include "kernels/names.h"
#include "kernels/query.h"

namespace cuweld::kernels {
namespace {

constexpr size_t budget_name_width = 100;
constexpr size_t budget_lines_shown = 30;

std::string finding(const Budget& budget, const Kernel& kernel, const std::string& what) {
  const std::string place = kernel.source.empty() ? kernel.file : kernel.source;
  return formatted("{} ({}, {}) {} ({})", shortened(kernel.name, budget_name_width), kernel.architecture.sm(), place,
                   what, budget.origin);
}

void check_kernel(const Budget& budget, const Kernel& kernel, Verdict& verdict) {
  const auto at_most = [&](const std::optional<uint64_t>& most, uint64_t used, std::string_view unit) {
    if (!most || used <= *most) return;
    verdict.broken.push_back(finding(budget, kernel, formatted("uses {} {}, and its budget is {}", used, unit, *most)));
  };
  const Figures& figures = kernel.figures;
  at_most(budget.max_registers, figures.registers, "registers");
  at_most(budget.max_shared, figures.shared, "bytes of shared memory");
  at_most(budget.max_stack, figures.local_and_stack(), "bytes of stack");
  const auto cannot_check = [&](std::string_view why) {
    verdict.warnings.push_back(finding(budget, kernel, formatted("cannot be checked: {}", why)));
  };
  if (budget.max_stack && !figures.stack) cannot_check("its stack has no known bound");
  if (budget.no_spills && !kernel.spills) cannot_check("it has a stack, and no compile told how much of it is spills");
  if (budget.no_spills && kernel.spills && kernel.spills->any()) {
    const auto what =
        formatted("spills {} bytes (and loads {}), and its budget is 0", kernel.spills->stores, kernel.spills->loads);
    verdict.broken.push_back(finding(budget, kernel, what));
  }
  if (!budget.min_occupancy) return;
  const auto occupancy = occupancy_of(kernel.architecture, figures, budget.launch);
  if (!occupancy) return cannot_check("the limits of its architecture are not known");
  // A budget copied from the table, which rounds 66.7 to 67, must hold.
  if (std::max(occupancy->percent(), std::round(occupancy->percent())) >= *budget.min_occupancy) return;
  const auto what = formatted("has {} occupancy at {} threads, limited by {}, and its budget is at least {:g}%",
                              percent_text(occupancy->percent()), occupancy->block_size,
                              join(occupancy->limited_by, " and "), *budget.min_occupancy);
  verdict.broken.push_back(finding(budget, kernel, what));
}

Result<> check_baseline(const Budget& budget, const Kernels& kernels, const std::set<const Kernel*>& covered,
                        Verdict& verdict) {
  const auto baseline = read_baseline(budget.baseline);
  if (!baseline) {
    return fail("{}: {}; `cuweld kernels --save {}` writes a baseline", budget.origin, baseline.error().message,
                budget.baseline);
  }
  for (const auto& change : changes_between(*baseline, kernels, budget.launch)) {
    Words worse;
    for (const auto& difference : change.differences) {
      if (difference.worse) worse.push_back(difference.text());
    }
    if (worse.empty() || !covered.contains(change.kernel)) continue;
    const auto what = formatted("is worse than in {}: {}", budget.baseline.filename(), join(worse, ", "));
    verdict.broken.push_back(finding(budget, *change.kernel, what));
  }
  return {};
}

Words first_findings(const Words& all) {
  if (all.size() <= budget_lines_shown) return all;
  Words shown(all.begin(), all.begin() + budget_lines_shown);
  shown.push_back(formatted("and {} more", all.size() - budget_lines_shown));
  return shown;
}

}  // namespace

Result<Verdict> check_budgets(const std::vector<Budget>& budgets, const Kernels& kernels) {
  Verdict verdict;
  for (const auto& budget : budgets) {
    std::set<const Kernel*> covered;
    for (const auto& kernel : kernels) {
      if (!is_among(kernel.architecture, budget.architectures)) continue;
      if (budget.pattern != kernel.mangled && !name_matches(budget.pattern, kernel.name)) continue;
      covered.insert(&kernel);
      check_kernel(budget, kernel, verdict);
    }
    if (covered.empty()) {
      verdict.warnings.push_back(formatted("the budget for \"{}\" matches no kernel{} ({})", printable(budget.pattern),
                                           budget.architectures.empty() ? "" : " of its architectures", budget.origin));
    } else if (!budget.baseline.empty()) {
      CUWELD_CHECK(check_baseline(budget, kernels, covered, verdict));
    }
  }
  return verdict;
}

std::string warnings_text(const Verdict& verdict) {
  std::string text;
  for (const auto& warning : first_findings(verdict.warnings)) text += formatted("cuweld: warning: {}\n", warning);
  return text;
}

Result<> enforce(const Verdict& verdict) {
  if (verdict.broken.empty()) return {};
  return fail("over budget:\n  {}", join(first_findings(verdict.broken), "\n  "));
}

}  // namespace cuweld::kernels
