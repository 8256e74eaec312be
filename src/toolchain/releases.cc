#include "toolchain/releases.h"

#include <array>

namespace cuweld::toolchain {
namespace {

struct ArchitectureRow {
  int number;
  ReleaseRange releases;
};

constexpr auto architecture_rows = std::to_array<ArchitectureRow>({
    {10, {{1, 0}, Version{6, 0}}},
    {11, {{1, 0}, Version{6, 5}}},
    {12, {{2, 0}, Version{6, 5}}},
    {13, {{2, 0}, Version{6, 5}}},
    {20, {{3, 0}, Version{8, 0}}},
    {21, {{3, 2}, Version{8, 0}}},
    {30, {{4, 2}, Version{10, 2}}},
    {32, {{6, 0}, Version{10, 2}}},
    {35, {{5, 0}, Version{11, 8}}},
    {37, {{6, 5}, Version{11, 8}}},
    {50, {{6, 0}, Version{12, 9}}},
    {52, {{6, 5}, Version{12, 9}}},
    {53, {{7, 0}, Version{12, 9}}},
    {60, {{8, 0}, Version{12, 9}}},
    {61, {{8, 0}, Version{12, 9}}},
    {62, {{8, 0}, Version{12, 9}}},
    {70, {{9, 0}, Version{12, 9}}},
    {72, {{9, 1}, Version{12, 9}}},
    {75, {{10, 0}}},
    {80, {{11, 0}}},
    {86, {{11, 1}}},
    {87, {{11, 4}}},
    {88, {{13, 0}}},
    {89, {{11, 8}}},
    {90, {{11, 8}}},
    {100, {{12, 8}}},
    {101, {{12, 8}, Version{12, 9}}},
    {103, {{12, 9}}},
    {110, {{13, 0}}},
    {120, {{12, 8}}},
    {121, {{12, 9}}},
});

struct HostRow {
  Version since;
  HostLimits limits;
};

constexpr auto host_rows = std::to_array<HostRow>({
    {{0, 0}, {4, 3}},
    {{8, 0}, {5, 3}},
    {{9, 0}, {6, 3}},
    {{9, 2}, {7, 5}},
    {{10, 1}, {8, 8}},
    {{11, 0}, {9, 9}},
    {{11, 1}, {10, 10}},
    {{11, 4}, {11, 12}},
    {{11, 6}, {11, 13}},
    {{11, 8}, {11, 14}},
    {{12, 0}, {12, 14}},
    {{12, 1}, {12, 15}},
    {{12, 3}, {12, 16}},
    {{12, 4}, {13, 17}},
    {{12, 6}, {13, 18}},
    {{12, 8}, {14, 19}},
    {{13, 0}, {15, 20}},
    {{13, 2}, {15, 21}},
});

}  // namespace

std::string ReleaseRange::text() const {
  return last ? formatted("CUDA {} to {}", first.text(), last->text()) : formatted("CUDA {} or later", first.text());
}

std::optional<ReleaseRange> releases_building(flags::Architecture architecture) {
  using Variant = flags::Architecture::Variant;
  const auto* row = std::ranges::find(architecture_rows, architecture.number, &ArchitectureRow::number);
  if (row == architecture_rows.end()) return std::nullopt;
  ReleaseRange releases = row->releases;
  if (architecture.variant == Variant::plain) return releases;
  const bool specific = architecture.variant == Variant::specific;
  if (architecture.number < (specific ? 90 : 100)) return std::nullopt;
  releases.first = std::max(releases.first, specific ? Version{12, 0} : Version{12, 9});
  return releases;
}

ReleaseRange releases_having(Feature feature) {
  if (feature == Feature::texture_references) return {{1, 0}, Version{11, 8}};
  return {{4, 2}, Version{12, 9}};
}

std::string_view name_of(Feature feature) {
  return feature == Feature::texture_references ? "texture references" : "__shfl without _sync";
}

HostLimits host_limits_of(Version release) {
  HostLimits limits;
  for (const auto& row : host_rows) {
    if (row.since <= release) limits = row.limits;
  }
  return limits;
}

std::optional<Version> first_release_for_gcc(int major) {
  for (const auto& row : host_rows) {
    if (row.limits.gcc >= major) return row.since;
  }
  return std::nullopt;
}

int oldest_clang_for(Version release) {
  if (release.major >= 13) return 21;  // texture_fetch_functions.h and `fatbinary --image` went.
  if (release.major == 12) return 16;  // Texture references went.
  return 10;
}

bool clashes_with_glibc(Version release, Version glibc) {
  if (glibc >= Version{2, 42} && release < Version{13, 2}) return true;  // rsqrt
  return glibc >= Version{2, 41} && release < Version{13, 0};            // cospi and sinpi
}

Version release_of_ptx(Version isa) {
  // PTX 8.5 served CUDA 12.5 and 12.6, and from there the numbers are one apart.
  if (isa.major == 8 && isa.minor > 5) return {12, isa.minor + 1};
  return {isa.major + 4, isa.minor};
}

}  // namespace cuweld::toolchain
