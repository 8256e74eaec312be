// What a compile has to share, sent once it has ended.
#pragma once

#include "remote/cache.h"

namespace cuweld::remote {

struct Uploads {
  Entries entries;
  Entries additions;  // The digest to add to each list.
};

// Entries go first, so that no list leads to what is not there yet.
Result<> send_uploads(const Uploads& uploads, Cache& cache, Transfer& transfer);

}  // namespace cuweld::remote
