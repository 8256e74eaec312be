// A command in which nvcc does the device link: its own final link, or a build system's `nvcc -dlink`.
#pragma once

#include "link/session.h"

namespace cuweld::link {

bool asks_nvcc_to_device_link(const LinkLine& line);
// Not for a final link of objects that names no architecture: nvcc would link for its default one.
bool is_device_linked_by_nvcc(const LinkLine& line);
Result<int> link_by_nvcc(Session& session);

}  // namespace cuweld::link
