#include "os/descriptor.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace cuweld::os {

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

bool write_all(int descriptor, std::string_view data) {
  while (!data.empty()) {
    const ssize_t written = ::write(descriptor, data.data(), data.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) data.remove_prefix(written);
  }
  return true;
}

tl::unexpected<Error> system_failure(std::string_view action, const Path& path) {
  return fail("cannot {} {}: {}", action, path, std::generic_category().message(errno));
}

}  // namespace cuweld::os
