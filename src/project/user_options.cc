#include "project/user_options.h"

#include "flags/editing.h"
#include "os/files.h"

namespace cuweld::project {

using flags::Role;

void apply_host_compiler_option(repair::Command& command, const Settings& settings) {
  if (settings.host_compiler.empty()) return;
  command.ignore(flags::extract(command.arguments, {Role::host_compiler}), "--host-compiler overrules it");
  command.arguments.push_back(flags::make_argument(Role::host_compiler, settings.host_compiler, "--host-compiler"));
}

void apply_code_options(repair::Command& command, const Settings& settings, const std::string& target) {
  flags::Arguments& arguments = command.arguments;
  if (const auto choices = flags::parse_choices(join(settings.architectures, ",")); choices && !choices->empty()) {
    command.ignore(flags::extract_architectures(arguments), "--arch overrules it");
    command.set_code(repair::code_for(*choices), "--arch");
  }
  const std::string source = flags::cuda_source_of(arguments);
  if (source.empty()) return;
  if (settings.debugs(target, os::absolute_path(source))) {
    command.ignore(flags::extract(arguments, {Role::line_info}), "-G includes it");
    command.ignore(flags::extract(arguments, {Role::link_time_optimization}), "-G excludes it");
    for (const Role role : {Role::host_debug, Role::device_debug}) {
      if (!flags::has(arguments, role)) arguments.push_back(flags::make_argument(role, "", "--debug"));
    }
  }
  if (settings.line_info && !flags::has(arguments, Role::device_debug) && !flags::has(arguments, Role::line_info)) {
    arguments.push_back(flags::make_argument(Role::line_info, "", "--lineinfo"));
  }
}

}  // namespace cuweld::project
