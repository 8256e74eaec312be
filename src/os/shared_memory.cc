#include "os/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <new>

#include "os/descriptor.h"

namespace cuweld::os {

SharedMemory::SharedMemory(const Path& file, size_t size) : size_(size), data_(MAP_FAILED) {
  const Descriptor descriptor(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  // Without its blocks, a write to the mapping would end the process on a full disk.
  if (descriptor && ::posix_fallocate(descriptor.number(), 0, static_cast<off_t>(size)) == 0) {
    data_ = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor.number(), 0);
  }
  if (data_ == MAP_FAILED) data_ = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data_ == MAP_FAILED) throw std::bad_alloc();
}

SharedMemory::~SharedMemory() { ::munmap(data_, size_); }

}  // namespace cuweld::os
