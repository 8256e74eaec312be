#include "kernels/tables.h"

namespace cuweld::kernels {
namespace {

// Nothing in a code span is markup, a link or a mention. Only the table's own bar needs an escape.
std::string code_span(const std::string& text) {
  if (text.empty()) return text;
  std::string fence = "`";
  while (contains(text, fence)) fence += '`';
  const std::string padding = fence.size() > 1 ? " " : "";
  return fence + padding + replace_all(replace_all(text, "\\|", "\\ |"), "|", "\\|") + padding + fence;
}

std::string markdown_table(const Table& table) {
  if (table.rows.size() < 2) return "";
  std::string text = "| " + join(table.rows.front(), " | ") + " |\n|";
  for (const char column : table.alignment) text += column == 'r' ? " ---: |" : " --- |";
  for (size_t i = 1; i < table.rows.size(); ++i) {
    text += "\n|";
    for (size_t column = 0; column < table.rows[i].size(); ++column) {
      const std::string& cell = table.rows[i][column];
      text += " " + (table.alignment[column] == 'n' ? code_span(cell) : replace_all(cell, "*", "\\*")) + " |";
    }
  }
  text += "\n\n";
  for (const auto& note : table.notes) text += "- " + replace_all(note, "*", "\\*") + "\n";
  return table.notes.empty() ? text : text + "\n";
}

}  // namespace

std::string markdown_text(const Report& report) {
  std::string text;
  if (report.changes) {
    const Report heading{.changes = report.changes, .compared_with = code_span(report.compared_with)};
    text += formatted("### Kernels {}\n\n{}", changes_heading(heading), markdown_table(change_table(report)));
  }
  text += formatted("### {}\n\n", kernels_heading(report));
  if (report.row_limit != 0 && report.kernels.size() > report.row_limit)
    text += markdown_table(architecture_table(report));
  return text + markdown_table(kernel_table(report));
}

}  // namespace cuweld::kernels
