// Asks a gcc or clang what it would really run, and where it would look for headers.
#pragma once

#include "os/process.h"
#include "run/conditions.h"

namespace cuweld::run {

struct HostProbe {
  Words search_path;
  Words programs;          // The driver, the compiler proper and the assembler.
  Words inner_flags;       // What the driver made of the flags: -march=native, and a wrapper's additions.
  bool is_script = false;  // A wrapper, which may do anything.
};

// `preprocess` is a command with -E; the probe leaves out its files.
std::optional<HostProbe> probe_host_compiler(const os::Command& preprocess, const std::string& source);
// Reads what -v printed.
HostProbe read_verbose_output(std::string_view text);

// Looks a program up as a child with these changes to its environment would.
std::optional<std::string> locate(const std::string& program, const os::EnvironmentChanges& environment);

// The programs, and the look-ups on PATH that found them. nvcc takes its own tools from `nvcc_folder`, whatever PATH
// is.
bool require_programs(Conditions& conditions, const Words& programs, const Context& context,
                      const Path& nvcc_folder = {});
// Another checkout would search the same folders only if they come from the command.
bool search_path_is_portable(const Words& search_path, const Context& context);

}  // namespace cuweld::run
