// What CMake's own trace says of a configure: which commands ran, and what their arguments came to.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "base/format.h"
#include "base/text.h"

namespace cuweld::migrate {

struct Trace {
  // By real path and line: the arguments of each different run, one for each argument as written.
  std::map<Path, std::map<int, std::vector<Words>>> runs;
  bool complete = false;  // The configure reached its end, so what is not here does not run.
};

// Adds the output of --trace-expand --trace-format=json-v1, but for the files of CMake itself.
void read_trace(std::string_view json_lines, Trace& trace);

}  // namespace cuweld::migrate
