// Aligned columns for a terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace cuweld {

// `alignment` has an 'l' or 'r' for each column; columns past its end go left.
std::string render_table(const std::vector<Words>& rows, std::string_view alignment = {}, std::string_view indent = {});

}  // namespace cuweld
