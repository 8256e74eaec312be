// A file's bytes in memory, read from the disk only where they are looked at.
#pragma once

#include <span>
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

// As much of a file's start as fits in `buffer`; for a small file that is cheaper than a mapping. Empty for what cannot
// be read, and for a pipe, which it leaves untouched.
std::string_view read_start(const Path& path, std::span<char> buffer);

}  // namespace cuweld::os
