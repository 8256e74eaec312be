// What the errors of a target's link call for: more words for the linker, or another configure step.
#pragma once

#include <optional>

#include "project/wishes.h"
#include "repair/remedy.h"

namespace cuweld::project {

// The targets whose .cu files were left uncompiled, each with its `sources`.
std::vector<Fields> unclaimed_targets(const Settings& settings);
// False where no error of this command could be repaired, which saves reading them.
bool may_need_repair(const Words& command);

std::optional<repair::Remedy> link_remedy(std::string_view errors, const Settings& settings);

struct LinkWish {
  Wishes wishes;
  std::string notice;
};
std::optional<LinkWish> link_wish(std::string_view errors, const std::vector<Fields>& unclaimed,
                                  const Settings& settings);

}  // namespace cuweld::project
