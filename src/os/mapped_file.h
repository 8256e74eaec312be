// A file's bytes in memory, read from the disk only where they are looked at.
#pragma once

#include <string_view>
#include <utility>

#include "base/result.h"

namespace cuweld::os {

class MappedFile {
 public:
  static Result<MappedFile> open(const Path& path);
  MappedFile(MappedFile&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  MappedFile& operator=(MappedFile&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~MappedFile();

  // Stays valid when this value is moved.
  std::string_view bytes() const { return bytes_; }
  // Gives back the memory of what has been read so far. Views stay valid.
  void release_pages() const;

 private:
  explicit MappedFile(std::string_view bytes) : bytes_(bytes) {}
  std::string_view bytes_;
};

}  // namespace cuweld::os
