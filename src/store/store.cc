#include "store/store.h"

#include "os/files.h"
#include "store/counters.h"
#include "store/entry.h"
#include "store/remote.h"
#include "store/settings.h"

namespace cuweld::store {

Store::Store(const Path& directory, uint64_t size_limit)
    : directory_(directory), entries_(directory / formatted("v{}", format_version)), size_limit_(size_limit) {}

Store::Store() : Store(cache_directory(), size_limit().value_or(default_size_limit)) {}

Store::~Store() {
  remote_.reset();
  if ((pending_.empty() && growth_ == 0) || !create_folders(entries_)) return;
  bool too_large = false;
  change_counters(entries_, file_permissions(), [&](Counters& counters) {
    for (const auto& [name, amount] : pending_) counters[name] += amount;
    uint64_t& size = counters[size_counter];
    size = std::max<int64_t>(0, static_cast<int64_t>(size) + growth_);
    too_large = size > size_limit_;
  });
  // Going well below the limit spreads the cost of a scan over many compiles.
  if (too_large) trim(size_limit_ / 5 * 4);
}

Path Store::path_of(const Digest& key) const {
  const std::string hex = key.hex();
  return entries_ / hex.substr(0, 2) / hex.substr(2);
}

// What is inside takes after the cache's folder, so sharing that folder shares the cache, whatever the umask.
uint32_t Store::folder_permissions() const {
  return os::status_of(directory_).value_or(os::FileStatus{.permissions = 0700}).permissions & 02777U;
}

bool Store::create_folders(const Path& innermost) const {
  if (os::is_directory(innermost)) return true;
  return os::make_directories(directory_) && os::make_directory(entries_, folder_permissions()) &&
         os::make_directory(innermost, folder_permissions());
}

void Store::put_before(std::unique_ptr<Remote> remote) { remote_ = std::move(remote); }

std::optional<std::string> Store::get(const Digest& key, Scope scope) {
  auto value = get_from_disk(key);
  if (value || scope == Scope::this_machine || !remote_) return value;
  auto found = remote_->get({key});
  if (found.empty()) return std::nullopt;
  constexpr int64_t saved_by_a_step_ns = 250'000'000;
  remote_->credit(Use::read, saved_by_a_step_ns);
  remote_->count("remote-step-hits");
  put(key, found[key], Scope::this_machine);
  return std::move(found[key]);
}

std::optional<std::string> Store::get_from_disk(const Digest& key) {
  const Path path = path_of(key);
  const auto entry = os::read_file(path, entry_size_limit);
  if (!entry) return std::nullopt;
  auto value = unpack(key, *entry);
  if (value) {
    os::touch(path);
  } else {
    count("damaged-entries");
    os::remove(path);
  }
  return value;
}

void Store::put(const Digest& key, std::string_view value, Scope scope) {
  const Path path = path_of(key);
  const auto entry = pack(key, value);
  if (entry && scope == Scope::anywhere && remote_) remote_->put(key, *entry);
  const uint64_t replaced = os::status_of(path).value_or(os::FileStatus{}).size;
  if (!entry || !create_folders(path.parent_path()) || !os::write_disposable(path, *entry, file_permissions())) {
    count("failed-writes");
    return;
  }
  const std::scoped_lock lock(mutex_);
  growth_ += static_cast<int64_t>(entry->size()) - static_cast<int64_t>(replaced);
}

bool Store::keep(const Digest& key) const { return os::touch(path_of(key)); }

std::optional<os::LockedFile> Store::claim(const Digest& key) const {
  constexpr int patience_ms = 2000;
  const Path folder = path_of(key).parent_path();
  return create_folders(folder) ? os::LockedFile::open_directory(folder, patience_ms) : std::nullopt;
}

void Store::count(const std::string& name, uint64_t amount) {
  const std::scoped_lock lock(mutex_);
  pending_[name] += amount;
}

Counters Store::counters() const {
  Counters counters = read_counters(entries_);
  counters.erase(size_counter);
  return counters;
}

void Store::zero_counters() {
  change_counters(entries_, file_permissions(), [](Counters& counters) {
    std::erase_if(counters, [](const auto& counter) { return counter.first != size_counter; });
  });
}

}  // namespace cuweld::store
