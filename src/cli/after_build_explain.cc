#include <memory>

#include "cli/after_build.h"
#include "diagnose/explain.h"
#include "os/terminal.h"

namespace cuweld::cli {

void explain_failure(const FinishedBuild& build) {
  const auto log = std::make_unique<diagnose::Log>();
  if (build.log.empty() || !diagnose::read_log(build.log, *log)) return;
  auto evidence = diagnose::evidence_for(*log, build.build_directory);
  evidence.source_directory = build.source_directory;
  evidence.built_by_cuweld = true;
  const auto explanations = diagnose::explain(*log, evidence);
  if (!explanations.empty()) os::print("\n" + diagnose::as_text(explanations));
}

}  // namespace cuweld::cli
