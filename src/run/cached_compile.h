// One command through the cache: found whole, or compiled and stored.
#pragma once

#include "run/context.h"

namespace cuweld::run {

// `options_files` holds the text of each.
plan::Planned<Outcome> compile_through_cache(const Context& context, const Words& options_files);

}  // namespace cuweld::run
