// The cache on disk: values by key. Nothing here fails: a value that cannot be read is a miss, and one that
// cannot be written is dropped. Threads and processes may share it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "base/digest.h"
#include "base/encoding.h"
#include "base/format.h"
#include "os/locked_file.h"

namespace cuweld::store {

using Counters = std::map<std::string, uint64_t>;

class Remote;

// Whether a value means anything on another machine. If so, the remote cache is behind this one.
enum class Scope : uint8_t { this_machine, anywhere };

struct Usage {
  uint64_t entries = 0;
  uint64_t bytes = 0;
};

class Store {
 public:
  Store(const Path& directory, uint64_t size_limit);
  // By the settings in the environment.
  Store();
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  // Adds our counts to the stored ones, and trims if the limit is passed.
  ~Store();

  std::optional<std::string> get(const Digest& key, Scope scope);
  void put(const Digest& key, std::string_view value, Scope scope);

  // Counts as a use, without reading it. False if the entry is gone, or cannot be marked.
  bool keep(const Digest& key) const;

  // Waits a little for whoever is making this entry. Others then wait in turn, while the result lives.
  std::optional<os::LockedFile> claim(const Digest& key) const;

  // Before any threads share the store.
  void put_before(std::unique_ptr<Remote> remote);
  // Null until then.
  Remote* remote() const { return remote_.get(); }

  template <class T>
  std::optional<T> load(const Digest& key, Scope scope) {
    const auto bytes = get(key, scope);
    return bytes ? decoded<T>(*bytes) : std::nullopt;
  }
  void save(const Digest& key, const auto& value, Scope scope) { put(key, encoded(value), scope); }

  void count(const std::string& name, uint64_t amount = 1);
  Counters counters() const;
  void zero_counters();

  // Removes the entries that were used longest ago until at most `bytes` remain. Returns what does.
  Usage trim(uint64_t bytes);
  Usage usage() const;
  const Path& directory() const { return directory_; }

 private:
  Path path_of(const Digest& key) const;
  std::optional<std::string> get_from_disk(const Digest& key);
  uint32_t folder_permissions() const;
  uint32_t file_permissions() const { return folder_permissions() & 0666U; }
  bool create_folders(const Path& innermost) const;

  Path directory_;
  Path entries_;
  uint64_t size_limit_;
  std::mutex mutex_;
  Counters pending_;
  int64_t growth_ = 0;
  std::unique_ptr<Remote> remote_;
};

}  // namespace cuweld::store
