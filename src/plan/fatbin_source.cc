#include "plan/fatbin_source.h"

#include "base/format.h"
#include "base/text.h"

namespace cuweld::plan {
namespace {

constexpr std::string_view data_placeholder = ".error \\\"cuweld: the fatbin belongs here\\\"";
constexpr std::string_view array_declaration = "extern const unsigned long long fatbinData[";

}  // namespace

std::optional<FatbinSource> split_fatbin_source(std::string_view source) {
  constexpr std::string_view line_end = "\\n\"";
  FatbinSource parts;
  for (const std::string_view line : lines_of(source)) {
    if (line.starts_with("\".quad ") && line.ends_with(line_end)) {
      if (parts.data.empty()) parts.skeleton += formatted("\"{}{}\n", data_placeholder, line_end);
      parts.data.append(line.substr(1, line.size() - 1 - line_end.size())) += '\n';
    } else if (line.starts_with(array_declaration)) {
      parts.skeleton.append(array_declaration) += "];\n";
    } else {
      parts.skeleton.append(line) += '\n';
    }
  }
  if (parts.data.empty()) return std::nullopt;
  return parts;
}

std::optional<std::string> with_fatbin_data(std::string_view assembly, std::string_view data) {
  const std::string placeholder = replace_all(data_placeholder, "\\", "") + '\n';
  const size_t at = find_in(assembly, placeholder);
  if (at == std::string_view::npos) return std::nullopt;
  return std::string(assembly.substr(0, at)).append(data).append(assembly.substr(at + placeholder.size()));
}

}  // namespace cuweld::plan
