#include "os/jobserver.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

namespace cuweld::os {
namespace {

// Where make has closed its descriptors, their numbers may by now be our own, and those all close on exec.
std::optional<ino_t> inherited_pipe(std::string_view number) {
  const int descriptor = parse_number(number).value_or(-1);
  struct stat info{};
  if (::fcntl(descriptor, F_GETFD) != 0 || ::fstat(descriptor, &info) != 0 || !S_ISFIFO(info.st_mode)) return {};
  return info.st_ino;
}

// Opened anew, so that not blocking is a setting of ours alone.
Descriptor open_jobserver(const std::string& address) {
  const Words ends = split(address, ",");
  std::string path;
  if (address.starts_with("fifo:")) {
    path = address.substr(5);
  } else if (ends.size() == 2 && inherited_pipe(ends[0]) && inherited_pipe(ends[0]) == inherited_pipe(ends[1])) {
    path = "/proc/self/fd/" + ends[0];
  }
  struct stat info{};
  if (::stat(path.c_str(), &info) != 0 || !S_ISFIFO(info.st_mode)) return Descriptor();
  return Descriptor(::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
}

}  // namespace

Jobserver::Jobserver(std::string_view makeflags) {
  for (const auto& word : split(makeflags, " ")) {
    if (word == "--") break;
    if (word.starts_with("-j")) job_limit_ = parse_number(word.substr(2));
    if (starts_with_any(word, {"--jobserver-auth=", "--jobserver-fds="})) {
      pipe_ = open_jobserver(word.substr(word.find('=') + 1));
    }
  }
}

bool Jobserver::hold(size_t count) {
  if (!pipe_) return true;
  if (tokens_.size() > count) {
    write_all(pipe_.number(), tokens_.substr(count));
    tokens_.resize(count);
  }
  for (char token = 0; tokens_.size() < count && ::read(pipe_.number(), &token, 1) == 1;) tokens_ += token;
  return tokens_.size() == count;
}

}  // namespace cuweld::os
