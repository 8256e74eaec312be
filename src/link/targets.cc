#include "link/targets.h"

#include <algorithm>
#include <set>

namespace cuweld::link {
namespace {

using binary::Image;
using flags::Architecture;

bool can_supply(const Image& image, Architecture target) {
  if (image.target == target) return true;
  if (image.kind == Image::Kind::other || image.target.variant > target.variant) return false;
  const auto runs_on = image.kind == Image::Kind::cubin ? flags::machine_code_runs_on : flags::ptx_runs_on;
  return runs_on(image.target, target.number);
}

const ModuleImages* first_without(const std::vector<ModuleImages>& modules, Architecture target) {
  const auto found = std::ranges::find_if(modules, [&](const ModuleImages& module) {
    return std::ranges::none_of(module.images, [&](const Image& image) { return can_supply(image, target); });
  });
  return found == modules.end() ? nullptr : &*found;
}

std::set<Architecture> offered(const std::vector<ModuleImages>& modules, bool as_ptx, bool only_loose) {
  std::set<Architecture> targets;
  for (const auto& module : modules) {
    for (const auto& image : module.images) {
      const bool wanted = image.kind != Image::Kind::other && (image.kind == Image::Kind::ptx) == as_ptx;
      if (wanted && (module.loose || !only_loose)) targets.insert(image.target);
    }
  }
  return targets;
}

std::vector<Architecture> common_targets(const std::vector<ModuleImages>& modules, bool as_ptx) {
  std::vector<Architecture> common;
  for (const bool only_loose : {true, false}) {
    for (const auto target : offered(modules, as_ptx, only_loose)) {
      if (first_without(modules, target) == nullptr) common.push_back(target);
    }
    if (!common.empty()) break;
  }
  // One binary cannot hold both sm_100 and sm_100f, and the second serves wherever the first does.
  const auto all = common;
  std::erase_if(common, [&](Architecture target) {
    return target.variant == Architecture::Variant::plain &&
           has_element(all, Architecture{target.number, Architecture::Variant::family});
  });
  return common;
}

std::string described(const ModuleImages& module) {
  Words names;
  for (const auto& image : module.images) {
    const auto name = image.kind == Image::Kind::ptx ? image.target.compute() : image.target.sm();
    if (!has_element(names, name)) names.push_back(name);
  }
  return formatted("{} has {}", module.label, names.empty() ? "no device code" : join(names, ", "));
}

}  // namespace

Result<Targets> targets_for(const std::vector<ModuleImages>& modules) {
  Targets targets{.machine_code = common_targets(modules, false)};
  if (targets.machine_code.empty()) targets.ptx = common_targets(modules, true);
  if (targets.machine_code.empty() && targets.ptx.empty()) {
    const ModuleImages& first = modules.front();
    const auto* other = first.images.empty() ? &modules.back() : first_without(modules, first.images.front().target);
    return fail("the objects have no GPU architecture in common: {}, and {}; compile them for the same ones",
                described(first), described(other != nullptr ? *other : modules.back()));
  }
  for (const auto& module : modules) {
    for (const auto& image : module.images) {
      targets.link_time_optimization |= image.kind == Image::Kind::link_time_ir;
      targets.debug |= image.debug;
    }
  }
  return targets;
}

flags::Arguments nvcc_arguments(const Targets& targets) {
  std::vector<flags::ArchitectureChoice> choices;
  for (const auto target : targets.machine_code) choices.push_back({.architecture = target, .ptx = false});
  for (const auto target : targets.ptx) choices.push_back({.architecture = target, .machine_code = false});
  auto arguments = flags::generate_code_arguments(choices);
  if (targets.link_time_optimization) arguments.push_back(flags::make_argument(flags::Role::link_time_optimization));
  if (targets.debug && !targets.link_time_optimization)
    arguments.push_back(flags::make_argument(flags::Role::device_debug));
  return arguments;
}

}  // namespace cuweld::link
