// An open file descriptor that closes itself.
#pragma once

#include <string_view>
#include <utility>

#include "base/result.h"

namespace cuweld::os {

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int number() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

bool write_all(int descriptor, std::string_view data);
// "cannot ACTION PATH: " and the text of errno.
tl::unexpected<Error> system_failure(std::string_view action, const Path& path);

}  // namespace cuweld::os
