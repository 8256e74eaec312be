// Commands that run as they are, and are cached as a whole.
#pragma once

#include "run/product.h"

namespace cuweld::run {

plan::Planned<Compiled> link_device_code(const Context& context);

// The jobs that clang would run. They hold all that it has detected on this machine.
plan::Planned<std::vector<Words>> ask_clang_for_jobs(const Request& request);
plan::Planned<Compiled> compile_with_clang(const Context& context, const std::vector<Words>& jobs);

// Runs the request's command with `more_words`, and reads its output back.
plan::Planned<Compiled> run_whole(const Context& context, const std::string& step_name, const Words& more_words = {});

}  // namespace cuweld::run
