#include "kernels/ptxas_report.h"

#include <map>

#include "base/text.h"

namespace cuweld::kernels {
namespace {

struct ReportedFrame {
  uint64_t size = 0;
  Spills spills;
};

std::optional<uint64_t> number_before(std::string_view line, std::string_view label) {
  const size_t end = line.find(label);
  if (end == std::string_view::npos) return std::nullopt;
  line = line.substr(0, end);
  return parse_number<uint64_t>(line.substr(line.find_last_not_of("0123456789") + 1));
}

}  // namespace

void add_spills(std::string_view report, Kernels& kernels) {
  constexpr std::string_view entry_label = "Compiling entry function '";
  constexpr std::string_view properties_label = "Function properties for ";
  std::multimap<std::pair<std::string, int>, ReportedFrame> frames;
  std::string entry;
  std::string_view described;
  int architecture = 0;
  for (const auto line : lines_of(report)) {
    if (const size_t at = line.find(entry_label); at != std::string_view::npos) {
      const Words quoted = split(line.substr(at + entry_label.size()), "'");
      entry = quoted.empty() ? "" : quoted[0];
      architecture =
          flags::parse_architecture(quoted.size() > 2 ? quoted[2] : "").value_or(flags::Architecture{}).number;
    } else if (const size_t name = line.find(properties_label); name != std::string_view::npos) {
      described = trim(line.substr(name + properties_label.size()));
    } else if (const auto size = number_before(line, " bytes stack frame"); size && described == entry) {
      const auto stores = number_before(line, " bytes spill stores");
      const auto loads = number_before(line, " bytes spill loads");
      if (stores && loads) frames.insert({{entry, architecture}, {*size, {*stores, *loads}}});
    }
  }
  for (auto& kernel : kernels) {
    // sm_90 and sm_90a may both be there, and a cubin does not always say which it is.
    std::optional<Spills> found;
    bool ambiguous = false;
    for (auto [frame, end] = frames.equal_range({kernel.mangled, kernel.architecture.number}); frame != end; ++frame) {
      if (frame->second.size != kernel.figures.frame) continue;
      ambiguous |= found && *found != frame->second.spills;
      found = frame->second.spills;
    }
    if (found && !ambiguous) kernel.spills = found;
  }
}

}  // namespace cuweld::kernels
