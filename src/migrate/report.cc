#include "migrate/report.h"

namespace cuweld::migrate {
namespace {

std::string section(std::string_view title, const std::vector<Finding>& findings) {
  std::string text = findings.empty() ? "" : formatted("{}:\n", title);
  for (const Finding& finding : findings) text += formatted("  {}:{}: {}\n", finding.file, finding.line, finding.text);
  return text;
}

std::string some_of(const Words& files) {
  constexpr size_t files_named = 4;
  if (files.size() <= files_named) return join(files, ", ");
  return formatted("{} and {} more", join({files.begin(), files.begin() + files_named - 1}, ", "),
                   files.size() - files_named + 1);
}

}  // namespace

std::string describe(const Outcome& outcome) {
  return section("changed on purpose", outcome.notes) + section("to repair in the sources", outcome.source_repairs) +
         section("not translated", outcome.left);
}

std::string describe(const Comparison& comparison) {
  std::string expected;
  std::string unexpected;
  for (const Difference& difference : comparison.differences) {
    if (difference.excuse.empty()) {
      unexpected += formatted("  {}: {}\n", join(difference.files, ", "), difference.text);
    } else {
      expected += formatted("  {}: {} ({})\n", some_of(difference.files), difference.text, difference.excuse);
    }
  }
  return formatted(
      "{}{}{}: the flags of {}, and {} in {} {}\n", expected.empty() ? "" : "expected differences:\n" + expected,
      unexpected.empty() ? "" : "differences:\n" + unexpected, unexpected.empty() ? "verified" : "not verified",
      counted(comparison.sources, "source"), counted(comparison.kernels, "kernel"), comparison.binaries,
      comparison.binaries == 1 ? "binary" : "binaries");
}

}  // namespace cuweld::migrate
