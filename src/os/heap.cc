#include "os/heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

namespace cuweld::os {

void use_huge_pages() {
  constexpr int size = 24 << 20;
  constexpr uintptr_t page = 4096;
  ::mallopt(M_MMAP_THRESHOLD, size + (1 << 20));
  ::mallopt(M_TRIM_THRESHOLD, 4 * size);
  // Grows the heap without touching it. The block is free again at once, and the advice stays.
  void* volatile block = std::malloc(size);
  char* start = static_cast<char*>(block);
  if (start != nullptr)
    ::madvise(start + page - (reinterpret_cast<uintptr_t>(start) % page), size - page, MADV_HUGEPAGE);
  std::free(block);
}

}  // namespace cuweld::os
