// Eviction. Memory stays small at any number of entries: one pass totals the bytes by time of last use, and a
// second removes what is older than the cut.
#include <functional>

#include "base/text.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/locked_file.h"
#include "store/counters.h"
#include "store/store.h"

namespace cuweld::store {
namespace {

constexpr int64_t hour_ns = 3'600'000'000'000;

bool is_hex(std::string_view name, size_t size) {
  return name.size() == size && name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

// Only what we wrote: a user may point CUWELD_CACHE_DIR at a folder with other things in it.
void for_each_entry(const Path& entries, const std::function<void(const std::string&, const os::FileStatus&)>& visit) {
  for (const auto& shard : os::list_directory(entries)) {
    if (!is_hex(shard.filename().native(), 2)) continue;
    for (const auto& name : os::names_in(shard)) {
      const std::string path = shard.native() + '/' + name;
      const auto status = os::link_status_of(path);
      if (!status || status->kind != os::FileStatus::Kind::file) continue;
      if (is_hex(name, 62)) visit(path, *status);
      if (name.ends_with(".part") && status->modified_ns < os::now_ns() - hour_ns) os::remove(path);
    }
  }
}

// Ages in steps of at most 1%, so that there are only a few thousand. A time far ahead comes from a clock
// that jumped, and must not keep its entry for good.
int64_t age_class(int64_t now_ns, int64_t used_ns) {
  const auto age =
      static_cast<uint64_t>(used_ns > now_ns + hour_ns ? used_ns - now_ns : std::max<int64_t>(0, now_ns - used_ns));
  const unsigned dropped_bits = std::max<int>(0, static_cast<int>(std::bit_width(age)) - 8);
  return static_cast<int64_t>(age >> dropped_bits << dropped_bits);
}

}  // namespace

Usage Store::usage() const {
  Usage usage;
  for_each_entry(entries_, [&](const std::string& /*path*/, const os::FileStatus& status) {
    ++usage.entries;
    usage.bytes += status.size;
  });
  return usage;
}

Usage Store::trim(uint64_t bytes) {
  // Whoever holds the lock is doing this work already.
  const auto lock = os::LockedFile::open_directory(entries_, 0);
  if (!lock && bytes > 0) return {};
  const uint64_t counted_before = read_counters(entries_)[size_counter];
  const int64_t now = os::now_ns();
  std::map<int64_t, uint64_t> bytes_by_age;
  for_each_entry(entries_, [&](const std::string& /*path*/, const os::FileStatus& status) {
    bytes_by_age[age_class(now, status.modified_ns)] += status.size;
  });
  // Younger entries all stay; those of the cut's own age share the room that is left.
  int64_t cut = INT64_MAX;
  uint64_t room = bytes;
  for (const auto& [age, size] : bytes_by_age) {
    if (size > room) {
      cut = age;
      break;
    }
    room -= size;
  }
  Usage kept;
  for_each_entry(entries_, [&](const std::string& path, const os::FileStatus& status) {
    const int64_t age = age_class(now, status.modified_ns);
    if (bytes == 0 || age > cut || (age == cut && status.size > room)) return os::remove(path);
    if (age == cut) room -= status.size;
    ++kept.entries;
    kept.bytes += status.size;
  });
  change_counters(entries_, file_permissions(), [&](Counters& counters) {
    uint64_t& size = counters[size_counter];
    size = kept.bytes + (size - std::min(size, counted_before));
  });
  return kept;
}

}  // namespace cuweld::store
