// A C or C++ compile of a project: through ccache, and with the remedies for what the toolkit has moved or removed.
#pragma once

#include "project/job.h"

namespace cuweld::project {

// `command[compiler]` is the compiler; the project's launchers stand before it.
Result<int> compile_host(const Job& job, const Words& command, size_t compiler);

}  // namespace cuweld::project
