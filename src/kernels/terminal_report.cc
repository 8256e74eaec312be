#include "base/table.h"
#include "kernels/contents.h"
#include "kernels/names.h"
#include "kernels/ptxas_report.h"
#include "kernels/query.h"
#include "kernels/tables.h"

namespace cuweld::kernels {
namespace {

std::string terminal_table(const Table& table) {
  std::string text =
      table.rows.size() > 1 ? render_table(table.rows, replace_all(table.alignment, "n", "l"), "  ") : "";
  for (const auto& note : table.notes) text += "  " + note + "\n";
  return text;
}

}  // namespace

std::string kernels_text(const Report& report) {
  std::string text = kernels_heading(report) + "\n";
  if (report.row_limit != 0 && report.kernels.size() > report.row_limit) {
    text += terminal_table(architecture_table(report)) + "\n";
  }
  return text + terminal_table(kernel_table(report));
}

std::string changes_text(const Report& report) {
  return changes_heading(report) + "\n" + terminal_table(change_table(report));
}

std::string compile_text(const run::CompileRecord& record) {
  constexpr size_t name_width = 100;
  Kernels kernels = read_contents(record.output).value_or(Contents{}).kernels;
  add_spills(record.ptxas_report, kernels);
  sort_kernels(kernels, "name", {});
  std::string text;
  for (const auto& kernel : kernels) {
    const Figures& figures = kernel.figures;
    text += formatted("{}: {} on {}: {} registers, {} B shared, {} B local, {} B constant, spills {}{}\n",
                      printable(record.source.filename().native()), shortened(kernel.name, name_width),
                      kernel.architecture.sm(), figures.registers, figures.shared, figures.local_and_stack(),
                      figures.constant, spills_text(kernel), kernel.linked ? "" : " (before the device link)");
  }
  return text;
}

}  // namespace cuweld::kernels
