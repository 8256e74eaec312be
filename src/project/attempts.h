// Compiles one source until it passes or no remedy is left. CUDA files and host files share this.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "project/settings.h"
#include "repair/remedy.h"
#include "run/compile.h"

namespace cuweld::project {

struct Attempts {
  const Settings& settings;
  repair::Ledger& ledger;
  Path source;
  Path object;           // Empty if the output is none, or lies outside the build.
  Path dependency_file;  // Empty if the command writes none.
  bool is_cuda = true;
  std::optional<std::string> host_compiler;  // As in repair::Failure.
  std::function<run::Outcome(const std::vector<repair::Remedy>&, const run::Retry&)> compile;
};

// Admits the remedies that helped. After a good compile, the dependency file also lists the settings.
run::Outcome compile_with_remedies(const Attempts& attempts);
// Empty for a file that is no object.
Words undefined_symbols_of(const Path& object);
// Adds `file` to the first rule.
std::string with_dependency(std::string rules, const Path& file);

}  // namespace cuweld::project
