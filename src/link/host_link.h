// A link of a program or shared library: one device link and the runtime, where the line lacks them.
#pragma once

#include "link/session.h"

namespace cuweld::link {

Result<int> link_on_host(Session& session);

}  // namespace cuweld::link
