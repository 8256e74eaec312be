// The text of --help.
#pragma once

#include "cli/command.h"

namespace cuweld::cli {

std::string overview_help(const std::vector<Command>& commands);
std::string command_help(const Command& command);
// "cuweld build [SOURCE] [OPTIONS] [-- CMAKE_ARGS]"
std::string usage_of(const Command& command);
// "-j, --jobs N"
std::string spelling_of(const Option& option);

}  // namespace cuweld::cli
