#include "kernels/fields.h"
#include "kernels/names.h"
#include "kernels/report.h"

namespace cuweld::kernels {
namespace {

struct CsvCell {
  std::string operator()(std::monostate /*unknown*/) const { return ""; }
  std::string operator()(const auto& number) const { return formatted("{}", number); }
  std::string operator()(const std::string& given) const {
    std::string text = printable(given);
    // A spreadsheet would run these as formulas, even in quotes.
    if (trim(text).find_first_of("=+-@") == 0) text.insert(0, "'");
    return text.find_first_of(",\";") == std::string::npos ? text : '"' + replace_all(text, "\"", "\"\"") + '"';
  }
};

std::string csv_line(const FieldList& fields, bool heading) {
  Words cells;
  for (const auto& [name, value] : fields) cells.push_back(heading ? name : std::visit(CsvCell{}, value));
  return join(cells, ",") + "\n";
}

FieldList change_fields(const Change& change, Launch launch) {
  FieldList fields{{"change", change.kind_text()}, {"differences", change.differences_text()}};
  append(fields, all_fields(*change.kernel, launch));
  return fields;
}

}  // namespace

std::string csv_text(const Report& report) {
  const Kernel none;
  if (report.changes) {
    std::string text = csv_line(change_fields({.kernel = &none}, {}), true);
    for (const auto& change : *report.changes) text += csv_line(change_fields(change, report.launch), false);
    return text;
  }
  std::string text = csv_line(all_fields(none, {}), true);
  for (const auto& kernel : report.kernels) text += csv_line(all_fields(kernel, report.launch), false);
  return text;
}

}  // namespace cuweld::kernels
