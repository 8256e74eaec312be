// Whole messages between this process and a helper program of ours, which may outlive it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "os/descriptor.h"

namespace cuweld::os {

// One thread may send while another receives.
class Channel {
 public:
  // The program gets a session of its own and none of our streams, so no build tool waits for it.
  static Result<Channel> to_new_process(const Path& program);
  // The helper's end. Closes every other inherited descriptor, such as a jobserver's.
  static Channel to_parent();

  bool send(std::string_view message) const;
  // Nothing once either end has hung up.
  std::optional<std::string> receive() const;
  void hang_up() const;

 private:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}
  Descriptor socket_;
};

}  // namespace cuweld::os
