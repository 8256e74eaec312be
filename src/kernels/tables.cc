#include "kernels/tables.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "kernels/names.h"

namespace cuweld::kernels {
namespace {

std::string shown_name(const Report& report, const Kernel& kernel) {
  return report.name_width == 0 ? kernel.name : shortened(kernel.name, report.name_width);
}

size_t shown_count(const Report& report, size_t count) {
  return report.row_limit == 0 ? count : std::min(count, report.row_limit);
}

Words occupancy_cells(const Kernel& kernel, Launch launch) {
  const auto occupancy = occupancy_of(kernel.architecture, kernel.figures, launch);
  if (!occupancy) return {"?", "?", ""};
  const auto best = occupancy_of(kernel.architecture, kernel.figures, {.dynamic_shared = launch.dynamic_shared});
  std::string limit = join(occupancy->limited_by, ", ");
  if (const auto advice = register_advice(kernel.architecture, kernel.figures, launch)) {
    const auto what = limit == "registers" ? std::to_string(advice->fewer) : counted(advice->fewer, "register");
    limit += formatted(" ({} fewer: {})", what, percent_text(advice->percent));
  }
  return {std::to_string(best->block_size), percent_text(occupancy->percent()), limit};
}

Words kernel_row(const Report& report, const Kernel& kernel) {
  const Figures& figures = kernel.figures;
  Words row{shown_name(report, kernel),
            kernel.architecture.sm() + (kernel.linked ? "" : "*"),
            std::to_string(figures.registers),
            std::to_string(figures.shared),
            std::to_string(figures.local_and_stack()) + (figures.stack || !kernel.linked ? "" : "+"),
            std::to_string(figures.constant),
            spills_text(kernel),
            std::to_string(figures.code_size)};
  append(row, occupancy_cells(kernel, report.launch));
  row.push_back(kernel.source);
  return row;
}

}  // namespace

std::string spills_text(const Kernel& kernel) {
  if (!kernel.spills) return "?";
  return kernel.spills->any() ? formatted("{}/{}", kernel.spills->stores, kernel.spills->loads) : "0";
}

Table kernel_table(const Report& report) {
  const int block_size = report.launch.block_size;
  const std::string occupancy = block_size == 0 ? "occupancy" : formatted("occupancy at {}", block_size);
  Table table{.rows = {{"kernel", "arch", "registers", "shared", "local/stack", "constant", "spills", "code",
                        "best block", occupancy, "limited by", "source"}},
              .alignment = "nlrrrrrrrrln"};
  const std::span shown(report.kernels.data(), shown_count(report, report.kernels.size()));
  for (const auto& kernel : shown) table.rows.push_back(kernel_row(report, kernel));

  const auto note_if = [&](bool (*holds)(const Kernel&), const char* note) {
    if (std::ranges::any_of(shown, holds)) table.notes.emplace_back(note);
  };
  note_if([](const Kernel& k) { return k.spills && k.spills->any(); }, "spills are bytes stored/loaded");
  note_if([](const Kernel& k) { return !k.spills; },
          "?: part of the stack may be spills, which are counted only in a compile by `cuweld build`");
  note_if([](const Kernel& k) { return k.linked && !k.figures.stack; },
          "+: recursion leaves the stack without a bound");
  note_if([](const Kernel& k) { return !k.linked; }, "*: before the device link, which may raise the figures");
  if (shown.size() < report.kernels.size()) {
    table.notes.push_back(
        formatted("these are the first {} of {} rows, by {}; see `cuweld kernels` with --all, --filter or --sort",
                  shown.size(), report.kernels.size(), report.order));
  }
  return table;
}

Table architecture_table(const Report& report) {
  struct Totals {
    size_t kernels = 0, spilling = 0, unknown = 0, below_half = 0;
    uint64_t registers = 0, code = 0;
  };
  std::map<flags::Architecture, Totals> by_architecture;
  for (const auto& kernel : report.kernels) {
    Totals& totals = by_architecture[kernel.architecture];
    const auto occupancy = occupancy_of(kernel.architecture, kernel.figures, report.launch);
    ++totals.kernels;
    if (!kernel.spills) ++totals.unknown;
    if (kernel.spills && kernel.spills->any()) ++totals.spilling;
    if (occupancy && occupancy->percent() < 50) ++totals.below_half;
    totals.registers = std::max(totals.registers, kernel.figures.registers);
    totals.code += kernel.figures.code_size;
  }
  Table table{.rows = {{"arch", "kernels", "spill", "may spill", "under 50% occupancy", "most registers", "code"}},
              .alignment = "lrrrrrr"};
  for (const auto& [architecture, totals] : by_architecture) {
    table.rows.push_back({architecture.sm(), std::to_string(totals.kernels), std::to_string(totals.spilling),
                          std::to_string(totals.unknown), std::to_string(totals.below_half),
                          std::to_string(totals.registers), human_size(totals.code)});
  }
  return table;
}

Table change_table(const Report& report) {
  Table table{.rows = {{"change", "kernel", "arch", "figures", "source"}}, .alignment = "lnlln"};
  const size_t shown = shown_count(report, report.changes->size());
  for (const auto& change : std::span(report.changes->data(), shown)) {
    const Kernel& kernel = *change.kernel;
    table.rows.push_back({change.kind_text(), shown_name(report, kernel), kernel.architecture.sm(),
                          change.differences_text(), kernel.source});
  }
  if (shown < report.changes->size()) table.notes.push_back(formatted("and {} more", report.changes->size() - shown));
  return table;
}

std::string kernels_heading(const Report& report) {
  std::set<std::string_view> names;
  std::set<flags::Architecture> architectures;
  for (const auto& kernel : report.kernels) {
    names.insert(kernel.mangled);
    architectures.insert(kernel.architecture);
  }
  if (names.empty()) return "no kernel matches";
  const auto targets =
      architectures.size() == 1 ? architectures.begin()->sm() : counted(architectures.size(), "architecture");
  return formatted("{} for {}; memory in bytes", counted(names.size(), "kernel"), targets);
}

std::string changes_heading(const Report& report) {
  std::map<Change::Kind, size_t> counts;
  for (const auto& change : *report.changes) ++counts[change.kind];
  Words parts;
  for (const auto& [kind, count] : counts) parts.push_back(formatted("{} {}", count, Change{kind}.kind_text()));
  return formatted("since {}: {}", printable(report.compared_with), parts.empty() ? "no change" : join(parts, ", "));
}

}  // namespace cuweld::kernels
