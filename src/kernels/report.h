// What `cuweld kernels` and `cuweld build` show, in each format.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "kernels/changes.h"
#include "run/record.h"

namespace cuweld::kernels {

struct Report {
  std::string title;
  Kernels kernels;
  Launch launch;
  std::optional<std::vector<Change>> changes;
  std::string compared_with;                 // "the last build", or a file.
  size_t row_limit = 0;                      // For a terminal and Markdown; 0 for all.
  size_t name_width = 60;                    // 0 for whole names.
  std::string order;                         // How the kernels are sorted, for the line on those left out.
  std::vector<run::CompileRecord> compiles;  // For the page's timeline.
};

std::string kernels_text(const Report& report);
std::string changes_text(const Report& report);
std::string markdown_text(const Report& report);
std::string csv_text(const Report& report);
Result<std::string> html_text(const Report& report);

// One line for each kernel of a compile's output, to print as it compiles. Ask the engine for figures.
std::string compile_text(const run::CompileRecord& record);

}  // namespace cuweld::kernels
