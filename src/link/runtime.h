// The CUDA runtime libraries, for a link that needs them and does not name them.
#pragma once

#include "link/selection.h"
#include "link/session.h"

namespace cuweld::link {

bool names_runtime(const LinkLine& line);
// The words to put at the end of the line.
Result<Words> missing_runtime(Session& session, const Selection& selection, bool needs_device_runtime);

}  // namespace cuweld::link
