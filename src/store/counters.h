// The cache's counters: a small text file of "name number" lines, changed under a lock.
#pragma once

#include <functional>

#include "store/store.h"

namespace cuweld::store {

// The running total of the entries' sizes. Trimming sets it right again.
constexpr const char* size_counter = "bytes";

Counters read_counters(const Path& folder);
void change_counters(const Path& folder, uint32_t permissions, const std::function<void(Counters&)>& change);

}  // namespace cuweld::store
