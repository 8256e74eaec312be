// removed-thrust-names: see share/stand-ins/old_thrust.h.
#include "repair/remedy.h"
#include "repair/removals.h"

namespace cuweld::repair {

void add_removed_thrust_remedy(const Failure& failure, std::vector<Remedy>& remedies) {
  if (failure.toolkit.version.major < 13 || !failure.names("thrust")) return;
  for (const auto& removal : removed_from_thrust) {
    const std::string name(removal.name);
    // Compilers quote a name that they miss. As a base class, it shows only in the line that they echo.
    const bool missed = failure.mentions('"' + name + '"') || failure.mentions("'" + name + "'") ||
                        failure.mentions("‘" + name + "’") || (name != "identity" && failure.names("thrust::" + name));
    if (!missed) continue;
    remedies.push_back(
        {.name = "removed-thrust-names",
         .change = formatted("{} removed thrust::{}; supplying its equivalent", failure.toolkit.name(), name),
         .words = {"-include", stand_ins_folder() / "old_thrust.h"}});
    return;
  }
}

}  // namespace cuweld::repair
