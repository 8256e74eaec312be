// Standard output and error. Writes are unbuffered, so they keep their order with children's.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cuweld::os {

enum class Stream : uint8_t { out = 1, err = 2 };
enum class Style : uint8_t { bold = 1, dim = 2, red = 31, green = 32, yellow = 33, cyan = 36 };

void print(std::string_view text, Stream stream = Stream::out);
inline void print_error(std::string_view text) { print(text, Stream::err); }

bool is_terminal(Stream stream);
// True on a terminal, unless NO_COLOR is set.
bool wants_colour(Stream stream);
std::string styled(std::string_view text, Style style, Stream stream = Stream::out);
// 0 when the stream is no terminal.
size_t terminal_width(Stream stream = Stream::out);

}  // namespace cuweld::os
