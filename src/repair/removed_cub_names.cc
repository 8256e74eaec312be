// removed-cub-names: see share/stand-ins/old_cub.h.
#include "repair/remedy.h"
#include "repair/removals.h"

namespace cuweld::repair {

void add_removed_cub_remedy(const Failure& failure, std::vector<Remedy>& remedies) {
  const auto* missed = std::ranges::find_if(removed_from_cub, [&](const Removal& removal) {
    return failure.toolkit.version.major >= removal.since &&
           (failure.mentions(formatted(R"(namespace "cub" has no member "{}")", removal.name)) ||
            failure.mentions(formatted("named '{}' in namespace 'cub'", removal.name)));
  });
  if (missed == removed_from_cub.end()) return;
  remedies.push_back(
      {.name = "removed-cub-names",
       .change = formatted("{} removed cub::{}; supplying its equivalent", failure.toolkit.name(), missed->name),
       .words = {"-include", stand_ins_folder() / "old_cub.h"}});
}

}  // namespace cuweld::repair
