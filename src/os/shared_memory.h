// A file mapped so that every process sees the others' writes at once.
#pragma once

#include <cstddef>

#include "base/format.h"

namespace cuweld::os {

class SharedMemory {
 public:
  // New memory is zero. If the file cannot be had, the memory is private.
  SharedMemory(const Path& file, size_t size);
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  void* data() const { return data_; }

 private:
  size_t size_;
  void* data_;
};

}  // namespace cuweld::os
