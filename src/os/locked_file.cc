#include "os/locked_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace cuweld::os {

std::optional<LockedFile> LockedFile::lock(Descriptor file, int patience_ms) {
  if (!file) return std::nullopt;
  for (int waited_ms = 0; ::flock(file.number(), LOCK_EX | LOCK_NB) != 0; ++waited_ms) {
    if (errno != EWOULDBLOCK || waited_ms >= patience_ms) return std::nullopt;
    ::usleep(1000);
  }
  return LockedFile(std::move(file));
}

std::optional<LockedFile> LockedFile::open(const Path& path, uint32_t permissions, int patience_ms) {
  Descriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW));
  if (!file && errno == ENOENT) {
    file = Descriptor(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, permissions));
    if (file) ::fchmod(file.number(), permissions);
  }
  return lock(std::move(file), patience_ms);
}

std::optional<LockedFile> LockedFile::open_directory(const Path& path, int patience_ms) {
  return lock(Descriptor(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)), patience_ms);
}

std::string LockedFile::read() const {
  std::string text(8192, '\0');
  text.resize(std::max<ssize_t>(0, ::pread(file_.number(), text.data(), text.size(), 0)));
  return text;
}

bool LockedFile::replace(std::string_view text) const {
  const auto size = static_cast<ssize_t>(text.size());
  return ::pwrite(file_.number(), text.data(), text.size(), 0) == size && ::ftruncate(file_.number(), size) == 0;
}

}  // namespace cuweld::os
