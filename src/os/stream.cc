#include "os/stream.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <vector>

#include "os/descriptor.h"

namespace cuweld::os {

Result<> read_in_pieces(const Path& path, const std::function<void(std::string_view)>& on_piece) {
  const Path name = path.empty() ? "standard input" : path;
  const Descriptor file(path.empty() ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return system_failure("read", name);
  std::vector<char> buffer(size_t{1} << 16U);
  while (true) {
    const ssize_t size = ::read(file.number(), buffer.data(), buffer.size());
    if (size == 0) return {};
    if (size > 0) on_piece({buffer.data(), static_cast<size_t>(size)});
    if (size < 0 && errno != EINTR) return system_failure("read", name);
  }
}

bool input_is_terminal() { return ::isatty(STDIN_FILENO) != 0; }

}  // namespace cuweld::os
