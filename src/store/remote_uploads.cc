#include "store/remote_uploads.h"

#include "os/environment.h"
#include "os/files.h"

namespace cuweld::store {

UploadInProgress::UploadInProgress(const Path& state_folder)
    : folder_(state_folder / formatted("{:016x}.upload", os::random_number())) {
  // Whoever is waiting just now may take the folder for a dead upload's, and remove it.
  for (int attempt = 0; attempt < 3 && !(lock_ && os::exists(folder_)); ++attempt) {
    if (os::make_directory(folder_, 0700)) lock_ = os::LockedFile::open_directory(folder_, 100);
  }
}

UploadInProgress::~UploadInProgress() { os::remove(folder_); }

void wait_for_uploads(const Path& state_folder) {
  constexpr int suspended_after_ms = 900'000;
  for (const auto& folder : os::list_directory(state_folder)) {
    if (folder.extension() != ".upload") continue;
    if (const auto lock = os::LockedFile::open_directory(folder, suspended_after_ms)) os::remove(folder);
  }
}

}  // namespace cuweld::store
