// An exclusive lock on a file or folder. The system releases it when its holder dies.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "os/descriptor.h"

namespace cuweld::os {

class LockedFile {
 public:
  // Creates a missing file. Gives up after `patience_ms`, as the holder may have been suspended.
  static std::optional<LockedFile> open(const Path& path, uint32_t permissions, int patience_ms);
  static std::optional<LockedFile> open_directory(const Path& path, int patience_ms);

  // For small files.
  std::string read() const;
  bool replace(std::string_view text) const;

 private:
  explicit LockedFile(Descriptor file) : file_(std::move(file)) {}
  static std::optional<LockedFile> lock(Descriptor file, int patience_ms);
  Descriptor file_;
};

}  // namespace cuweld::os
