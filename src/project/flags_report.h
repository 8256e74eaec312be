// What `cuweld flags` prints.
#pragma once

#include <string>

#include "base/result.h"

namespace cuweld::project {

// `file` is a path, or the end of one. A source that is compiled several times gets a section for each.
Result<std::string> flags_report(const Path& build_directory, const Path& file);

}  // namespace cuweld::project
