// ptxas writes its options into a note of the cubin. Taking --split-compile out again leaves the bytes that
// one thread would have written, so an object does not depend on how many cores were idle.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cuweld::binary {

// Nothing if the file is not laid out as expected. A cubin without the option comes back as it is.
std::optional<std::string> without_noted_option(std::string_view cubin, std::string_view option);

}  // namespace cuweld::binary
