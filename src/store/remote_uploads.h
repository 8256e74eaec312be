// Uploads go on after their compile has ended. Each holds a lock, by which a build can wait for them all.
#pragma once

#include <optional>

#include "os/locked_file.h"
#include "store/store.h"

namespace cuweld::store {

class UploadInProgress {
 public:
  explicit UploadInProgress(const Path& state_folder);
  UploadInProgress(const UploadInProgress&) = delete;
  UploadInProgress& operator=(const UploadInProgress&) = delete;
  ~UploadInProgress();

 private:
  Path folder_;
  std::optional<os::LockedFile> lock_;
};

// For those that have begun. Each gives up by itself on a server that stalls.
void wait_for_uploads(const Path& state_folder);

}  // namespace cuweld::store
