#include "cli/after_build.h"
#include "kernels/build_report.h"
#include "os/terminal.h"

namespace cuweld::cli {

Result<> report_kernels(const FinishedBuild& build) {
  const auto report = kernels::report_build(build.source_directory, build.build_directory, build.verbose);
  os::print(report.table + report.changes);
  os::print_error(report.warnings);
  return report.verdict;
}

}  // namespace cuweld::cli
