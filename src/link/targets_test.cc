#include "link/targets.h"

#include <gtest/gtest.h>

namespace cuweld::link {
namespace {

// Each module is a list such as "sm_80 compute_80"; the first is loose, and the others come from archives.
std::string linked_for(const Words& modules) {
  std::vector<ModuleImages> all;
  for (const auto& module : modules) {
    all.push_back({.label = "m", .loose = all.empty()});
    for (const auto& name : split(module, " ")) {
      using Kind = binary::Image::Kind;
      const Kind kind = name.starts_with("sm") ? Kind::cubin : name.starts_with("lto") ? Kind::link_time_ir : Kind::ptx;
      all.back().images.push_back({.kind = kind, .target = *flags::parse_architecture(name)});
    }
  }
  const auto targets = targets_for(all);
  if (!targets) return "none";
  Words names;
  for (const auto target : targets->machine_code) names.push_back(target.sm());
  for (const auto target : targets->ptx) names.push_back(target.compute());
  return join(names, " ") + (targets->link_time_optimization ? " lto" : "");
}

}  // namespace

TEST(Targets, AreThoseThatEveryModuleCanSupply) {
  EXPECT_EQ(linked_for({"sm_80 sm_90", "sm_80 sm_90"}), "sm_80 sm_90");
  EXPECT_EQ(linked_for({"sm_86 sm_90", "sm_80"}), "sm_86");
  EXPECT_EQ(linked_for({"sm_90", "sm_75 compute_75"}), "sm_90");
  EXPECT_EQ(linked_for({"sm_90a", "sm_90"}), "sm_90a");
  EXPECT_EQ(linked_for({"sm_80", "sm_90"}), "none");
}

TEST(Targets, ALibraryAddsNoneUnlessItMust) {
  EXPECT_EQ(linked_for({"sm_75 compute_75", "sm_75 sm_80 sm_90"}), "sm_75");
  EXPECT_EQ(linked_for({"sm_75 compute_75", "sm_90"}), "sm_90");
}

TEST(Targets, PtxAloneAndLinkTimeIrAreKeptAsSuch) {
  EXPECT_EQ(linked_for({"compute_80", "compute_75"}), "compute_80");
  EXPECT_EQ(linked_for({"lto_80 compute_80", "sm_80"}), "sm_80 lto");
}

}  // namespace cuweld::link
