// The rows that the terminal and Markdown both show. Each table starts with its heading.
#pragma once

#include <vector>

#include "kernels/report.h"

namespace cuweld::kernels {

struct Table {
  std::vector<Words> rows;
  std::string alignment;  // 'l' or 'r' for each column, or 'n' for names from the user's files.
  Words notes;
};

Table kernel_table(const Report& report);
Table architecture_table(const Report& report);
Table change_table(const Report& report);
// "3 kernels for sm_80 and sm_90".
std::string kernels_heading(const Report& report);
// "since the last build: 1 worse, 2 new".
std::string changes_heading(const Report& report);
std::string spills_text(const Kernel& kernel);

}  // namespace cuweld::kernels
