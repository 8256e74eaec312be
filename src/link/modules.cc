#include "link/modules.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

#include "binary/images.h"

namespace cuweld::link {
namespace {

struct DeviceSymbols {
  Words defined;
  Words wanted;
  bool readable = false;
};

// Only cubins list their symbols; PTX and link-time IR are taken as needing and offering anything.
DeviceSymbols device_symbols(binary::Bytes object) {
  DeviceSymbols found;
  std::string buffer;
  for (const auto& image : binary::embedded_images(object).value_or(std::vector<binary::Image>{})) {
    if (image.kind != binary::Image::Kind::cubin) continue;
    const auto symbols = external_symbols(binary::unpack(image, buffer).value_or(""));
    if (!symbols) return {};
    found.readable = true;
    for (const auto& symbol : *symbols) (symbol.defined ? found.defined : found.wanted).emplace_back(symbol.name);
  }
  return found;
}

// One round: returns the members that the selected modules lack.
std::vector<size_t> lacking_members(const std::unordered_map<size_t, DeviceSymbols>& symbols,
                                    const std::vector<size_t>& modules, const Selection& selection) {
  std::vector<size_t> queue;
  std::vector<size_t> spare;
  std::unordered_set<std::string_view> defined;
  std::unordered_map<std::string_view, size_t> offered;
  for (const size_t module : modules) {
    (selection.has(module) ? queue : spare).push_back(module);
    for (const auto& name : symbols.at(module).defined) {
      if (selection.has(module)) defined.insert(name);
      offered.emplace(name, module);
    }
  }
  if (queue.empty()) return {};
  if (std::ranges::any_of(modules, [&](size_t module) { return !symbols.at(module).readable; })) return spare;
  const size_t selected = queue.size();
  for (size_t next = 0; next != queue.size();) {
    for (const auto& name : symbols.at(queue[next++]).wanted) {
      const auto offer = offered.find(name);
      if (offer == offered.end() || defined.contains(name)) continue;
      queue.push_back(offer->second);
      defined.insert(symbols.at(offer->second).defined.begin(), symbols.at(offer->second).defined.end());
    }
  }
  return {queue.begin() + selected, queue.end()};
}

// Position-independent code reaches another object's data through the global offset table.
bool is_position_independent(binary::Bytes device_link) {
  constexpr auto through_the_table = std::to_array<uint32_t>({9, 27, 28, 41, 42, 43, 309, 311, 312, 313});
  const auto elf = binary::Elf::parse(device_link);
  using Machine = binary::Elf::Machine;
  if (!elf || (elf->machine() != Machine::x86_64 && elf->machine() != Machine::aarch64)) return true;
  const auto symbols = elf->symbols();
  return std::ranges::all_of(elf->relocations(), [&](const binary::Relocation& relocation) {
    if (relocation.symbol >= symbols.size()) return true;
    const auto& symbol = symbols[relocation.symbol];
    const bool visible = (symbol.other & 3U) == 0;
    return !visible || !symbol.name.starts_with(module_data_prefix) || has_element(through_the_table, relocation.type);
  });
}

}  // namespace

void select_device_dependencies(const Inputs& inputs, Selection& selection) {
  std::unordered_map<size_t, DeviceSymbols> symbols;
  for (bool grew = true; std::exchange(grew, false);) {
    for (const DeviceCode code : {DeviceCode::separable, DeviceCode::clang_separable}) {
      std::vector<size_t> modules;
      for (size_t i = 0; i < inputs.objects.size(); ++i) {
        if (inputs.objects[i].code == code) modules.push_back(i);
      }
      const size_t selected = selection.with(code).size();
      if (selected == 0 || selected == modules.size()) continue;
      for (const size_t module : modules) {
        if (!symbols.contains(module)) symbols[module] = device_symbols(inputs.objects[module].data);
      }
      for (const size_t member : lacking_members(symbols, modules, selection)) {
        selection.add(member);
        grew = true;
      }
    }
  }
}

std::vector<size_t> distinct_modules(const Inputs& inputs, const std::vector<size_t>& objects) {
  std::vector<size_t> distinct;
  std::unordered_set<std::string_view> seen;
  for (const size_t object : objects) {
    // clang gives its modules no id.
    const binary::Bytes data = inputs.objects[object].data;
    const auto ids = module_ids(data, module_data_prefix, true);
    if (seen.insert(ids.empty() ? data : ids.front()).second) distinct.push_back(object);
  }
  return distinct;
}

std::vector<std::string_view> module_ids(binary::Bytes object, std::string_view prefix, bool defined) {
  std::vector<std::string_view> ids;
  for (const auto& symbol : external_symbols(object).value_or(std::vector<binary::Symbol>{})) {
    if (symbol.defined == defined && symbol.name.starts_with(prefix)) ids.push_back(symbol.name.substr(prefix.size()));
  }
  return ids;
}

bool is_device_runtime_module(std::string_view id) { return contains(id, "cuda_device_runtime"); }

Coverage coverage_of(const Inputs& inputs, const Selection& selection) {
  Coverage coverage{.links = selection.with(DeviceCode::device_link)};
  std::unordered_map<std::string_view, size_t> times_linked;
  for (const size_t link : coverage.links) {
    for (const auto id : module_ids(inputs.objects[link].data, module_registration_prefix, true)) ++times_linked[id];
  }
  for (const size_t link : coverage.links) {
    const binary::Bytes data = inputs.objects[link].data;
    const auto ids = module_ids(data, module_registration_prefix, true);
    const auto clashes = [&](std::string_view id) {
      const bool present = is_device_runtime_module(id) || selection.defines(formatted("{}{}", module_data_prefix, id));
      return times_linked[id] > 1 || !present;
    };
    if (std::ranges::any_of(ids, clashes)) coverage.clashing.push_back(link);
    if (std::ranges::any_of(ids, is_device_runtime_module)) coverage.needs_device_runtime = true;
    if (!is_position_independent(data)) coverage.not_pic.push_back(link);
  }
  for (const size_t module : selection.with(DeviceCode::separable)) {
    const auto ids = module_ids(inputs.objects[module].data, module_registration_prefix, false);
    const auto unlinked = [&](std::string_view id) { return !times_linked.contains(id); };
    if (std::ranges::any_of(ids, unlinked)) coverage.unlinked.push_back(module);
  }
  return coverage;
}

}  // namespace cuweld::link
