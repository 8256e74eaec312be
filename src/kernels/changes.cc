#include "kernels/changes.h"

#include <algorithm>
#include <array>
#include <map>

#include "kernels/names.h"

namespace cuweld::kernels {
namespace {

// In the order of their weight: the first that differs says whether the kernel is better or worse.
std::vector<Difference> differences_between(const Kernel& before, const Kernel& after, Launch launch) {
  std::vector<Difference> found;
  const auto note = [&](const char* figure, double old_value, double new_value, bool more_is_worse = true) {
    if (old_value != new_value)
      found.push_back({figure, old_value, new_value, (new_value > old_value) == more_is_worse});
  };
  if (before.spills && after.spills) {
    note("spill stores", before.spills->stores, after.spills->stores);
    note("spill loads", before.spills->loads, after.spills->loads);
  }
  const auto old_occupancy = occupancy_of(before.architecture, before.figures, launch);
  const auto new_occupancy = occupancy_of(after.architecture, after.figures, launch);
  if (old_occupancy && new_occupancy) note("occupancy", old_occupancy->percent(), new_occupancy->percent(), false);
  note("stack", before.figures.local_and_stack(), after.figures.local_and_stack());
  note("registers", before.figures.registers, after.figures.registers);
  note("shared memory", before.figures.shared, after.figures.shared);
  return found;
}

struct Namesakes {
  std::vector<const Kernel*> before;
  std::vector<const Kernel*> after;
};

// Ever looser ways to tell that two kernels of one name are the same.
constexpr auto likenesses = std::to_array<std::string (*)(const Kernel&)>({
    [](const Kernel& k) { return k.source + '\n' + k.file; },
    [](const Kernel& k) {
      return formatted("{}\n{} {} {}", k.source, k.figures.registers, k.figures.shared, k.figures.local_and_stack());
    },
    [](const Kernel& k) { return k.source; },
    [](const Kernel& k) { return Path(k.source).filename().native(); },
    [](const Kernel& k) {
      return formatted("{} {} {}", k.figures.registers, k.figures.shared, k.figures.local_and_stack());
    },
    [](const Kernel&) { return std::string(); },
});

void pair_up(Namesakes& group, Launch launch, std::vector<Change>& changes) {
  for (const auto likeness : likenesses) {
    std::map<std::string, std::vector<const Kernel**>> waiting;
    for (auto old = group.before.rbegin(); old != group.before.rend(); ++old) waiting[likeness(**old)].push_back(&*old);
    for (const Kernel*& kernel : group.after) {
      auto& alike = waiting[likeness(*kernel)];
      if (alike.empty()) continue;
      auto differences = differences_between(**alike.back(), *kernel, launch);
      if (!differences.empty()) {
        const auto kind = differences.front().worse ? Change::Kind::worse : Change::Kind::better;
        changes.push_back({kind, kernel, std::move(differences)});
      }
      kernel = *alike.back() = nullptr;
      alike.pop_back();
    }
    std::erase(group.before, nullptr);
    std::erase(group.after, nullptr);
  }
  for (const Kernel* kernel : group.after) changes.push_back({Change::Kind::added, kernel});
  for (const Kernel* kernel : group.before) changes.push_back({Change::Kind::removed, kernel});
}

}  // namespace

std::string Difference::value_text(double value) const {
  if (figure == "occupancy") return percent_text(value);
  return formatted("{:.0f}{}", value, figure == "registers" ? "" : " B");
}

std::string Difference::text() const { return formatted("{} {} -> {}", figure, value_text(before), value_text(after)); }

std::string Change::kind_text() const {
  return std::array{"worse", "better", "new", "gone"}.at(static_cast<size_t>(kind));
}

std::string Change::differences_text() const {
  Words texts;
  for (const auto& difference : differences) texts.push_back(difference.text());
  return join(texts, ", ");
}

std::vector<Change> changes_between(const Kernels& before, const Kernels& after, Launch launch) {
  std::map<std::pair<std::string, flags::Architecture>, Namesakes> groups;
  for (const auto& kernel : before) groups[{stable_name(kernel.name), kernel.architecture}].before.push_back(&kernel);
  for (const auto& kernel : after) groups[{stable_name(kernel.name), kernel.architecture}].after.push_back(&kernel);
  std::vector<Change> changes;
  for (auto& [key, group] : groups) pair_up(group, launch, changes);
  std::ranges::stable_sort(changes, {}, &Change::kind);
  return changes;
}

}  // namespace cuweld::kernels
