// A client of make's jobserver. A process has one job for free, and needs a token for each further one.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "os/descriptor.h"

namespace cuweld::os {

class Jobserver {
 public:
  explicit Jobserver(std::string_view makeflags);
  Jobserver(Jobserver&&) = default;
  ~Jobserver() { hold(0); }

  // make names its pipe to every recipe, but leaves it open only for some.
  bool connected() const { return static_cast<bool>(pipe_); }
  // The N of -jN, where it is given.
  std::optional<int> job_limit() const { return job_limit_; }
  // Takes or returns tokens to hold `count`, without waiting. True if it does, or if there is no server.
  bool hold(size_t count);

 private:
  Descriptor pipe_;
  std::optional<int> job_limit_;
  std::string tokens_;
};

}  // namespace cuweld::os
