// A link of clang's separable objects can succeed and leave out all their device code.
#pragma once

#include "link/selection.h"
#include "link/session.h"

namespace cuweld::link {

// Fails, and removes the output, if those objects have kernels and the output holds no code for any.
Result<> check_holds_kernels(const Session& session, const Selection& selection);

}  // namespace cuweld::link
