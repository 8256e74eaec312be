// removed-device-functions: see share/stand-ins/old_device_functions.h.
#include "repair/remedy.h"
#include "repair/removals.h"

namespace cuweld::repair {

void add_removed_device_function_remedy(const Failure& failure, std::vector<Remedy>& remedies) {
  if (!failure.is_cuda) return;
  Words names;
  Words words;
  for (const auto& removal : removed_device_functions) {
    const std::string name(removal.name);
    // The second is for a project that adds overloads of its own, such as for float3.
    const bool missed = failure.mentions("error: identifier \"" + name + "\" is undefined") ||
                        failure.mentions("error: no instance of overloaded function \"" + name + "\"") ||
                        failure.mentions("error: use of undeclared identifier '" + name + "'");
    if (!missed || failure.toolkit.version.major < removal.since) continue;
    names.push_back(name);
    words.push_back("-DCUWELD_OLD_" + name);
  }
  if (names.empty()) return;
  append(words, {"-include", stand_ins_folder() / "old_device_functions.h"});
  remedies.push_back({.name = "removed-device-functions",
                      .change = formatted("CUDA 12 removed {}; supplying exact equivalents", join(names, ", ")),
                      .words = std::move(words)});
}

}  // namespace cuweld::repair
