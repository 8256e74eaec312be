// A cache hit reads, unpacks and writes a few megabytes, and page faults were most of its time.
#pragma once

namespace cuweld::os {

// Takes large allocations from one heap of huge pages, and reuses what is freed.
void use_huge_pages();

}  // namespace cuweld::os
