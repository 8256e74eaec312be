// The repairs that only a failed compile shows the need for. So they reach just the files that need them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "toolchain/toolkit.h"

namespace cuweld::repair {

struct Failure {
  std::string_view diagnostics;
  const toolchain::Toolkit& toolkit;
  Path source;
  bool is_cuda = true;
  std::optional<std::string> host_compiler;  // None where it may not be replaced; empty for nvcc's default.

  bool mentions(std::string_view text) const { return contains(diagnostics, text); }
  // As a whole identifier.
  bool names(std::string_view identifier) const;
  // The first header that the compiler did not find and `folder` has; empty if there is none.
  std::string missing_header_in(const Path& folder) const;
  // Each piece of the diagnostics that stands where a missing header's name does.
  Words missing_headers() const;
};

struct Remedy {
  std::string name;
  std::string change;
  Words words;  // To go last, in spellings that nvcc, gcc and clang share. They overrule earlier ones.

  bool operator==(const Remedy& other) const { return words == other.words; }
};

std::vector<Remedy> remedies_for(const Failure& failure);

// Each has a file of its name.
void add_host_compiler_remedy(const Failure& failure, std::vector<Remedy>& remedies);
void add_old_standard_remedy(const Failure& failure, std::vector<Remedy>& remedies);
void add_missing_header_remedies(const Failure& failure, std::vector<Remedy>& remedies);
void add_removed_runtime_remedies(const Failure& failure, std::vector<Remedy>& remedies);
void add_removed_device_function_remedy(const Failure& failure, std::vector<Remedy>& remedies);
void add_removed_cub_remedy(const Failure& failure, std::vector<Remedy>& remedies);
void add_nvtx_in_cub_remedy(const Failure& failure, std::vector<Remedy>& remedies);
void add_removed_thrust_remedy(const Failure& failure, std::vector<Remedy>& remedies);

// Gives cudaDeviceProp its old fields, and has cudaGetDeviceProperties fill them. None before CUDA 13.
std::optional<Remedy> old_fields_remedy(const Failure& failure);
bool restores_old_fields(const Remedy& remedy);
// Whether an older or newer toolkit might compile what failed so.
bool may_suit_another_toolkit(const Failure& failure);
Path stand_ins_folder();

}  // namespace cuweld::repair
