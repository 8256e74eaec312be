// Reads a file or a pipe of any size, a piece at a time.
#pragma once

#include <functional>
#include <string_view>

#include "base/result.h"

namespace cuweld::os {

// An empty path is standard input.
Result<> read_in_pieces(const Path& path, const std::function<void(std::string_view)>& on_piece);
bool input_is_terminal();

}  // namespace cuweld::os
