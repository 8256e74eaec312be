// Digests of files, with the stamps that let later runs skip reading them.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "base/digest.h"
#include "store/store.h"

namespace cuweld::run {

struct FileFact {
  std::string path;
  Digest digest;
  uint64_t size = 0;
  uint64_t stamp = 0;  // 0 if the file was too fresh for a stamp to be trusted.

  static void fields(auto& self, auto& each) { each(self.path, self.digest, self.size, self.stamp); }
};

// Safe to share between threads.
class FileDigests {
 public:
  explicit FileDigests(store::Store& store) : store_(store) {}
  // Large files, such as the compilers, are remembered in the store.
  std::optional<FileFact> of(const std::string& path);

 private:
  struct Known {
    std::once_flag once;
    std::optional<FileFact> fact;
  };
  std::optional<FileFact> compute(const std::string& path);

  store::Store& store_;
  std::mutex mutex_;
  std::map<std::string, Known> known_;
};

// Whether a change at `changed_ns` may have come at or after `moment_ns`, by os::file_clock_ns().
bool may_be_since(int64_t changed_ns, int64_t moment_ns);

}  // namespace cuweld::run
