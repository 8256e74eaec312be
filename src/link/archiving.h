// `ar`: gives a static library of separable code its own device link, so that a plain linker can use it.
#pragma once

#include <optional>

#include "link/link.h"

namespace cuweld::link {

// Nothing unless the command is an `ar`; an empty path for one that neither adds nor removes members.
std::optional<Path> read_archiving(const Words& command);
Result<int> write_archive(const Words& command, const Path& archive, const Settings& settings, repair::Ledger& ledger);

}  // namespace cuweld::link
