#include "toolchain/listing.h"

#include <nlohmann/json.hpp>

#include "base/table.h"
#include "os/terminal.h"
#include "toolchain/places.h"

namespace cuweld::toolchain {
namespace {

Words architecture_names(const Toolkit& toolkit) {
  Words names;
  for (const auto& architecture : toolkit.architectures) names.push_back(architecture.text());
  return names;
}

Words cross_target_names(const Toolkit& toolkit) {
  Words names;
  for (const auto& target : toolkit.cross_targets) names.push_back(target.name);
  return names;
}

struct Partners {
  Words hosts;
  Words clangs;
};

template <class Name>
Partners partners_of(const Toolkit& toolkit, const std::vector<Compiler>& compilers, Name name) {
  Partners partners;
  for (const auto& compiler : compilers) {
    const auto add_to = [&](Words& names) {
      if (!has_element(names, name(compiler))) names.push_back(name(compiler));
    };
    if (accepts_as_host(toolkit, compiler)) add_to(partners.hosts);
    if (compiles_cuda_with(compiler, toolkit)) add_to(partners.clangs);
  }
  return partners;
}

std::string toolkit_text(const Toolkit& toolkit, const std::vector<Compiler>& compilers, bool is_default) {
  const auto partners = partners_of(toolkit, compilers, [](const Compiler& compiler) { return compiler.name(); });
  const auto or_none = [](const Words& names) { return names.empty() ? "none installed" : join(names, ", "); };
  std::vector<Words> rows{{"architectures", join(architecture_names(toolkit), " ")},
                          {"nvcc with", formatted("{} (it takes up to gcc {} and clang {})", or_none(partners.hosts),
                                                  toolkit.host_limits.gcc, toolkit.host_limits.clang)},
                          {"clang alone", formatted("{} (it needs clang {} or later)", or_none(partners.clangs),
                                                    oldest_clang_for(toolkit.version))}};
  if (toolkit.target.name.empty()) rows.push_back({"incomplete", "the runtime's headers are not installed"});
  if (!toolkit.cross_targets.empty()) rows.push_back({"cross targets", join(cross_target_names(toolkit), " ")});
  if (const auto samples = find_samples(toolkit)) rows.push_back({"samples", samples->root});
  return formatted("{}  {}  ({}, found by {}{})\n{}\n",
                   os::styled("CUDA " + toolkit.version.full_text(), os::Style::bold), toolkit.root, toolkit.layout,
                   toolkit.found_by, is_default ? "; the default" : "", render_table(rows, "", "  "));
}

}  // namespace

Inventory take_inventory() { return {find_toolkits(), find_compilers()}; }

std::string as_text(const Inventory& inventory) {
  std::string text;
  for (const auto& toolkit : inventory.toolkits) text += toolkit_text(toolkit, inventory.compilers, text.empty());
  std::vector<Words> rows;
  for (const auto& compiler : inventory.compilers) rows.push_back({compiler.name(), compiler.path});
  if (rows.empty()) rows.push_back({"none installed"});
  return formatted("{}{}\n{}", text, os::styled("Compilers", os::Style::bold), render_table(rows, "", "  "));
}

std::string as_json(const Inventory& inventory) {
  using Json = nlohmann::ordered_json;
  Json listing{{"version", 1}, {"toolkits", Json::array()}, {"compilers", Json::array()}};
  for (const auto& toolkit : inventory.toolkits) {
    const auto partners =
        partners_of(toolkit, inventory.compilers, [](const Compiler& compiler) { return compiler.path.string(); });
    const auto samples = find_samples(toolkit);
    listing["toolkits"].push_back({{"version", toolkit.version.full_text()},
                                   {"root", toolkit.root.string()},
                                   {"nvcc", toolkit.nvcc.string()},
                                   {"layout", toolkit.layout},
                                   {"found_by", toolkit.found_by},
                                   {"include_directory", toolkit.target.include_directory.string()},
                                   {"library_directory", toolkit.target.library_directory.string()},
                                   {"cross_targets", cross_target_names(toolkit)},
                                   {"samples", samples ? Json(samples->root.string()) : Json()},
                                   {"architectures", architecture_names(toolkit)},
                                   {"newest_host_gcc", toolkit.host_limits.gcc},
                                   {"newest_host_clang", toolkit.host_limits.clang},
                                   {"host_compilers", partners.hosts},
                                   {"clang_compilers", partners.clangs}});
  }
  for (const auto& compiler : inventory.compilers) {
    listing["compilers"].push_back({{"name", compiler.name()}, {"path", compiler.path.string()}});
  }
  return listing.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace cuweld::toolchain
