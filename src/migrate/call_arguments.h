// What the rewrites of the old module's compiling calls have in common.
#pragma once

#include "migrate/migration.h"

namespace cuweld::migrate {

bool shares_a_name(const Words& names, const auto& others) {
  return std::ranges::any_of(names, [&](const std::string& name) { return has_element(others, name); });
}

// In a loop, a wrapper, or a file that is included twice.
bool runs_repeatedly(const Statement& statement);
// Takes OPTIONS and the keywords out of the statement, and returns the keywords.
Words strip_to_sources(const Migration& migration, const CompileCall& call);
// The arguments from the first source on, as they are written.
std::string sources_of(const CompileCall& call);

void rewrite_object_calls(Migration& migration);

}  // namespace cuweld::migrate
