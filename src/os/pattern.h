// Shell patterns on text.
#pragma once

#include <string>

namespace cuweld::os {

// Takes *, ? and [...]; a * also matches slashes.
bool matches_pattern(const std::string& pattern, const std::string& text);

}  // namespace cuweld::os
