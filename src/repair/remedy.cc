#include "repair/remedy.h"

#include <array>

#include "os/environment.h"
#include "os/files.h"

namespace cuweld::repair {

bool Failure::names(std::string_view identifier) const {
  const std::string_view text = diagnostics;
  for (size_t at = text.find(identifier); at != std::string_view::npos; at = text.find(identifier, at + 1)) {
    const size_t end = at + identifier.size();
    if ((at == 0 || !is_identifier_char(text[at - 1])) && (end == text.size() || !is_identifier_char(text[end])))
      return true;
  }
  return false;
}

// gcc ends its line with ": NAME: No such file" in any language, and clang has "'NAME' file not found".
Words Failure::missing_headers() const {
  Words headers;
  for (const auto line : lines_of(diagnostics)) {
    const bool by_clang = contains(line, "' file not found");
    const Words parts = split(line, by_clang ? "'" : ":");
    if (parts.size() < (by_clang ? 3U : 5U)) continue;
    const std::string header(trim(parts[parts.size() - 2]));
    if (!header.empty() && !contains(header, " ") && !header.starts_with('/')) headers.push_back(header);
  }
  return headers;
}

std::string Failure::missing_header_in(const Path& folder) const {
  for (const auto& header : missing_headers()) {
    if (!folder.empty() && os::is_file(folder / header)) return header;
  }
  return {};
}

std::vector<Remedy> remedies_for(const Failure& failure) {
  std::vector<Remedy> remedies;
  add_host_compiler_remedy(failure, remedies);
  add_missing_header_remedies(failure, remedies);
  add_old_standard_remedy(failure, remedies);
  add_removed_runtime_remedies(failure, remedies);
  add_removed_device_function_remedy(failure, remedies);
  add_removed_thrust_remedy(failure, remedies);
  add_removed_cub_remedy(failure, remedies);
  add_nvtx_in_cub_remedy(failure, remedies);
  return remedies;
}

bool may_suit_another_toolkit(const Failure& failure) {
  constexpr auto signs = std::to_array<std::string_view>({"Unsupported gpu architecture",
                                                          "unsupported GNU version",
                                                          "unsupported clang version",
                                                          "without '.sync'",
                                                          "identifier \"__",
                                                          "identifier \"cu",
                                                          "identifier \"tex",
                                                          "identifier \"surf",
                                                          "texture is not a template",
                                                          "surface is not a template",
                                                          "namespace \"thrust",
                                                          "namespace \"cub",
                                                          "class \"thrust::",
                                                          "class \"cub::",
                                                          "constructor \"cub::",
                                                          "function \"cub::",
                                                          "template \"cub::",
                                                          "class \"cuda",
                                                          "error: thrust/",
                                                          "error: cub/",
                                                          "is not defined for option 'gpu-",
                                                          "undeclared identifier '__"});
  // A macro of the project, such as E, has replaced a name that this version of CUB or Thrust uses.
  const auto is_macro_clash = [](std::string_view line) {
    return (contains(line, "/cub/") || contains(line, "/thrust/")) && contains(line, "error: expected an identifier");
  };
  return std::ranges::any_of(signs, [&](std::string_view sign) { return failure.mentions(sign); }) ||
         std::ranges::any_of(lines_of(failure.diagnostics), is_macro_clash);
}

Path stand_ins_folder() { return os::share_directory() / "stand-ins"; }

}  // namespace cuweld::repair
