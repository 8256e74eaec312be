// --arch, --host-compiler, --debug and --lineinfo, which overrule the project.
#pragma once

#include "project/settings.h"
#include "repair/command.h"

namespace cuweld::project {

void apply_host_compiler_option(repair::Command& command, const Settings& settings);
void apply_code_options(repair::Command& command, const Settings& settings, const std::string& target);

}  // namespace cuweld::project
