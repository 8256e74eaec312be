// CMake fills CMAKE_CUDA_ARCHITECTURES with a default, where the old flags started empty.
#include "migrate/architectures.h"

namespace cuweld::migrate {
namespace {

const std::string architectures_variable = "CMAKE_CUDA_ARCHITECTURES";

bool is_in_loop(const Visit& visit) {
  for (const Region* region = visit.region; region != nullptr && !region->has_own_scope(); region = region->parent) {
    if (region->kind == Region::Kind::loop) return true;
  }
  return false;
}

// Empties the list before sites of which any may be the first to run. Returns the statement that it stands before.
const Visit* start_empty_list(const std::vector<const Visit*>& group) {
  const Region* region = group[0]->region;
  while (region->opener != nullptr && is_in_loop(Visit{nullptr, region})) region = region->parent;
  for (const Visit* visit : group) region = common_region(Visit{nullptr, region}, *visit);
  const Visit& first = leading_to(*group.front(), region);
  first.statement->above.push_back("set(" + architectures_variable + " \"\")");
  if (std::ranges::none_of(group, [&](const Visit* visit) { return visit->region == region; })) {
    append(leading_to(*group.back(), region).statement->last().after,
           {"if(NOT " + architectures_variable + ")", "  unset(" + architectures_variable + ")", "endif()"});
  }
  return &first;
}

}  // namespace

void write_architecture_sites(Migration& migration, std::vector<ArchitectureSite> sites) {
  std::ranges::sort(sites, [](auto& one, auto& other) { return comes_before(*one.statement, *other.statement); });
  // Several lines that were each raised to the oldest architecture need to say so only once.
  const Words oldest = {std::to_string(migration.toolkit.oldest_architecture)};
  for (size_t at = sites.size(); at-- > 0;) {
    const auto covers = [&](const ArchitectureSite& other) {
      return has_element(other.choices, oldest[0]) && always_reaches(*other.statement, *sites[at].statement);
    };
    if (sites[at].choices == oldest && !sites[at].overwrites && std::ranges::any_of(sites, covers))
      sites.erase(sites.begin() + at);
  }

  std::vector<const Visit*> starts;
  for (const ArchitectureSite& site : sites) {
    const Visit& visit = *site.statement->visits[0];
    const auto has_started = [&](const Visit* start) { return start == &visit || always_reaches(*start, visit); };
    bool appends = !site.overwrites && std::ranges::any_of(starts, has_started);
    if (!appends) {
      std::vector<const Visit*> group = {&visit};
      bool is_uncertain = !site.overwrites && is_in_loop(visit);
      for (const ArchitectureSite& later : sites) {
        if (later.overwrites || !may_reach(visit, *later.statement->visits[0])) continue;
        group.push_back(later.statement->visits[0]);
        is_uncertain = is_uncertain || !always_reaches(visit, *group.back());
      }
      starts.push_back(is_uncertain ? start_empty_list(group) : &visit);
      appends = is_uncertain && !site.overwrites;
    }
    Words lines = {
        formatted("{}{} {})", appends ? "list(APPEND " : "set(", architectures_variable, join(site.choices, " "))};
    if (site.choices == Words{"native"}) append(lines, native_fallback(migration, architectures_variable));
    site.statement->after.insert(site.statement->after.begin(), lines.begin(), lines.end());
    migration.flags.architecture_sites.push_back(site.statement);
  }
}

}  // namespace cuweld::migrate
