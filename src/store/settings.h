// Where the cache is, and how large it may grow.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/result.h"

namespace cuweld::store {

constexpr uint64_t default_size_limit = 10'000'000'000;

// CUWELD_CACHE_DIR, else the XDG cache folder.
Path cache_directory();
// CUWELD_CACHE_SIZE.
Result<uint64_t> size_limit();
// "500M", "1.5 GB", "20GiB" or bytes.
Result<uint64_t> parse_size(std::string_view text);

}  // namespace cuweld::store
