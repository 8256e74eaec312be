// A build's compiles as a timeline, in the JSON format that Perfetto and chrome://tracing open.
#pragma once

#include "run/record.h"

namespace cuweld::run {

std::string render_trace(const std::vector<CompileRecord>& records, const Path& source_directory);

}  // namespace cuweld::run
