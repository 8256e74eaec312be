#include "plan/ptxas_text.h"

namespace cuweld::plan {

PtxasOutput separate_report(std::string_view diagnostics) {
  PtxasOutput output;
  while (!diagnostics.empty()) {
    const std::string_view line = diagnostics.substr(0, std::min(diagnostics.find('\n'), diagnostics.size() - 1) + 1);
    // Numbered notes, such as "(C7510) Potential Performance Loss", appear without -v too.
    const bool is_report = (line.starts_with("ptxas info") && !contains(line, ": (C")) ||
                           (line.starts_with("    ") && contains(line, " bytes stack frame, "));
    (is_report ? output.report : output.rest) += line;
    diagnostics.remove_prefix(line.size());
  }
  return output;
}

Words files_named_in(std::string_view ptx) {
  Words files;
  for (size_t at = find_in(ptx, "\t.file\t"); at != std::string_view::npos; at = find_in(ptx, "\t.file\t", at + 1)) {
    const Words parts = split(ptx.substr(at, ptx.find('\n', at) - at), "\"");
    if (parts.size() > 1) files.push_back(parts[1]);
  }
  return files;
}

}  // namespace cuweld::plan
