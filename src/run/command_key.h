// From a request to what it asks for, and to the key under which whole results are listed.
#pragma once

#include "plan/key.h"
#include "run/context.h"

namespace cuweld::run {

// With what nvcc's environment variables and options files add.
plan::Planned<flags::Arguments> nvcc_arguments(const Words& words, Words& options_files);
plan::Roots roots_for(const Request& request, const plan::Call& call);
// NAME=VALUE for each variable that a compiler reads.
plan::Planned<Words> compiler_variables();

plan::Key command_key(const Context& context);
// Adds what the compiler has worked out for itself, less the names that change from run to run.
void add_detected(plan::Key& key, const std::vector<Words>& commands, const Context& context);

}  // namespace cuweld::run
