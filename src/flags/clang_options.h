// What each of nvcc's plain options is to clang, as data.
#pragma once

#include <string_view>

namespace cuweld::flags {

struct ClangRow {
  std::string_view name;     // nvcc's long name.
  std::string_view value;    // The row is for this value only; empty for any.
  std::string_view words;    // Apart by spaces, with {} for each item of the value. Empty where clang does so anyway.
  std::string_view lacking;  // If not empty, there is no equivalent, and this says what clang does.
};

// Null for an option that clang has no counterpart of.
const ClangRow* clang_row_for(std::string_view name, std::string_view value);
// Whether a flag of the host compiler would change device code too if clang saw it in every pass.
bool is_for_host_pass_only(std::string_view word);

}  // namespace cuweld::flags
