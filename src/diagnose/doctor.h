// `cuweld doctor`: a list of checks, each of which holds some parts of the machine against others.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "toolchain/compilers.h"
#include "toolchain/gpus.h"
#include "toolchain/search.h"

namespace cuweld::diagnose {

// What the checks share, looked up once.
struct Machine {
  Result<toolchain::ToolkitChoice> choice;
  Result<toolchain::CompilerChoice> host;  // An error too, where there is no toolkit.
  Result<std::optional<toolchain::Driver>> driver;
  std::vector<toolchain::Gpu> gpus;

  const toolchain::Toolkit* toolkit() const { return choice ? &choice->toolkit : nullptr; }
};

struct Finding {
  // Only a problem makes the exit status 1.
  enum class Level : uint8_t { ok, note, warning, problem };
  Level level = Level::ok;
  std::string text;
  std::string fix;
  std::string check;  // Filled in by run_checks.
};
using Findings = std::vector<Finding>;

struct Check {
  std::string_view name;
  Findings (*run)(const Machine& machine);
};

// `toolkit` is a path or a version, or empty for the default.
Machine survey_machine(const std::string& toolkit);
// A folder below this one appends its own check to these.
std::vector<Check> standard_checks();
Findings run_checks(const std::vector<Check>& checks, const Machine& machine);
std::string_view name_of(Finding::Level level);
std::string as_text(const Findings& findings);

// Each is in a file check_*.cc.
Findings check_driver(const Machine& machine);
Findings check_gpus(const Machine& machine);
Findings check_toolkit(const Machine& machine);
Findings check_host_compiler(const Machine& machine);
Findings check_c_library(const Machine& machine);
Findings check_cmake(const Machine& machine);
Findings check_cache(const Machine& machine);
Findings check_kernel(const Machine& machine);

}  // namespace cuweld::diagnose
