// The end of every wrapped compile: the verdict, the note for `cuweld flags`, the repairs and the diagnostics.
#pragma once

#include "project/commands.h"
#include "project/settings.h"
#include "run/compile.h"

namespace cuweld::project {

// Returns the compiler's status. Under --strict, an output that needed a repair is removed, and that is an error.
Result<int> conclude(const Settings& settings, const repair::Ledger& ledger, CommandNote note,
                     const run::Outcome& outcome);

}  // namespace cuweld::project
