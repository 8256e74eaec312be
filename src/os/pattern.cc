#include "os/pattern.h"

#include <fnmatch.h>

namespace cuweld::os {

bool matches_pattern(const std::string& pattern, const std::string& text) {
  return ::fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

}  // namespace cuweld::os
