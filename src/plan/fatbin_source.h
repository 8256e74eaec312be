// fatbinary writes the fatbin as C with one block of assembly. The host half compiles against this file with
// the data left out, and the data goes into its assembly afterwards.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cuweld::plan {

struct FatbinSource {
  std::string skeleton;  // The same for every fatbin of one kind.
  std::string data;      // Assembler lines.
};

std::optional<FatbinSource> split_fatbin_source(std::string_view source);
std::optional<std::string> with_fatbin_data(std::string_view assembly, std::string_view data);

}  // namespace cuweld::plan
