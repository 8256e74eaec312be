// The text that goes into ptxas and comes out of it.
#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

namespace cuweld::plan {

struct PtxasOutput {
  std::string report;  // The lines of `ptxas -v`.
  std::string rest;
};

PtxasOutput separate_report(std::string_view diagnostics);
// The sources named by .file lines. ptxas records their sizes and times.
Words files_named_in(std::string_view ptx);

}  // namespace cuweld::plan
