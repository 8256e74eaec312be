#include "os/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "os/descriptor.h"
#include "os/environment.h"

namespace cuweld::os {

void print(std::string_view text, Stream stream) { write_all(static_cast<int>(stream), text); }

bool is_terminal(Stream stream) { return ::isatty(static_cast<int>(stream)) == 1; }

bool wants_colour(Stream stream) { return is_terminal(stream) && !variable("NO_COLOR") && variable("TERM") != "dumb"; }

std::string styled(std::string_view text, Style style, Stream stream) {
  return wants_colour(stream) ? formatted("\033[{}m{}\033[0m", static_cast<int>(style), text) : std::string(text);
}

size_t terminal_width(Stream stream) {
  winsize size{};
  return ::ioctl(static_cast<int>(stream), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

}  // namespace cuweld::os
