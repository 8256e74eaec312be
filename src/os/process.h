// Starts programs from argument lists, never through a shell. Safe to call from several threads.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/text.h"
#include "os/interrupt.h"

namespace cuweld::os {

// Changes to the inherited environment; no value unsets the variable.
using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;

struct Command {
  Words words;
  Path directory;  // Empty for the current one.
  EnvironmentChanges environment;
  // Only for a command that needs no cleaning up: it is killed outright, on Ctrl-C too.
  // A gentler signal can deadlock cicc, whose handler calls exit() in the middle of an allocation.
  const Cancellation* cancellation = nullptr;
};

struct Finished {
  int status = 0;  // 128 plus the signal, if one ended it.
  int signal = 0;
  std::string out;
  std::string err;
  int64_t cpu_ns = 0;
  uint64_t peak_memory = 0;
};

// All three fail only if the program cannot be started. On Ctrl-C they stop it and all that it started.
Result<Finished> run_captured(const Command& command);
// The program shares our standard streams.
Result<Finished> run_attached(const Command& command);
// Hands over standard output and error, merged, as they come.
Result<Finished> run_streaming(const Command& command, const std::function<void(std::string_view)>& on_output);

// Becomes the program; returns only if it cannot.
Error replace_process(const Command& command);

}  // namespace cuweld::os
