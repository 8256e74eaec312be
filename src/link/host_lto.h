// CUDA objects that were compiled with the host compiler's -flto. They hide their device code, and two of them
// clash over the name of that code when they are optimised together.
#pragma once

#include "link/session.h"

namespace cuweld::link {

// Turns each into an ordinary object, which the session's inputs show from then on.
Result<> compile_lto_objects(Session& session);

}  // namespace cuweld::link
