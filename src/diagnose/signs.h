// The lines of a log that are worth keeping, as patterns. A sign is no diagnosis: the causes weigh them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/text.h"

namespace cuweld::diagnose {

enum class Sign : uint8_t {
  // Circumstances.
  cuda_version,
  mentions_cuda,
  mentions_cu_file,
  fermi_or_older,
  build_folder,
  failed_target,
  // The toolchain.
  unsupported_architecture,
  no_gpu_for_native,
  no_nvcc,
  no_visual_studio_toolset,
  gcc_too_new,
  clang_too_new,
  visual_studio_refused,
  host_headers_too_new,
  glibc_clash,
  clang_too_old,
  killed,
  bare_killed,
  // CMake.
  no_linker_language,
  no_cuda_rule,
  bad_generator_expression,
  minimum_too_low,
  removed_policy,
  module_removed,
  unknown_cuda_command,
  error_in_module,
  library_variable_unset,
  // Compiling.
  repeated_option,
  unknown_option,
  stray_word,
  joined_flags,
  debug_with_line_info,
  standard_too_old,
  missing_header,
  undefined_name,
  missing_member,
  memory_location,
  texture_template,
  unsynchronised_instruction,
  unresolved_device_function,
  cub_mismatch,
  cccl_line,
  // Linking.
  undefined_symbol,
  unresolved_symbol,
  linker_hint,
  hidden_symbol,
  template_stub_warning,
  defined_twice,
  device_defined_twice,
  not_position_independent,
  library_not_found,
  // Running.
  no_kernel_image,
  ptx_too_new,
  driver_too_old,
  out_of_resources,
  count,
};

// In a pattern, {} stands for any text. The line has been cleaned: one kind of quote, and single spaces.
struct SignRow {
  Sign sign;
  std::string_view pattern;
};

std::span<const SignRow> sign_rows();
// What each {} stood for, if the pattern occurs in the line.
std::optional<Words> match(std::string_view pattern, std::string_view line);

}  // namespace cuweld::diagnose
