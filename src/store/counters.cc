#include "store/counters.h"

#include "base/text.h"
#include "os/files.h"
#include "os/locked_file.h"

namespace cuweld::store {
namespace {

Counters parse_counters(std::string_view text) {
  Counters counters;
  for (const auto line : lines_of(text)) {
    const Words parts = split(line, " ");
    if (parts.size() == 2) counters[parts[0]] = parse_number<uint64_t>(parts[1]).value_or(0);
  }
  return counters;
}

}  // namespace

Counters read_counters(const Path& folder) {
  return parse_counters(os::read_file(folder / "counters", 8192).value_or(""));
}

void change_counters(const Path& folder, uint32_t permissions, const std::function<void(Counters&)>& change) {
  const auto file = os::LockedFile::open(folder / "counters", permissions, 500);
  if (!file) return;
  Counters counters = parse_counters(file->read());
  change(counters);
  std::string text;
  for (const auto& [name, value] : counters) text += formatted("{} {}\n", name, value);
  file->replace(text);
}

}  // namespace cuweld::store
