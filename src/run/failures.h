// The diagnostics of failed compiles, kept for callers that repair them. They are never shown to a user.
#pragma once

#include "plan/key.h"
#include "run/context.h"

namespace cuweld::run {

// By the request's Retry. It sets the outcome's.
void note_failure(const plan::Key& command, Outcome& failed, const Context& context);
std::optional<Outcome> recall_failure(const plan::Key& command, store::Scope scope, const Context& context);

}  // namespace cuweld::run
