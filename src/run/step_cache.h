// Single steps in the store. A key covers a step's code, but not where its lines stand. An entry made from
// lines that stood elsewhere is "misplaced", and serves only where neither outputs nor warnings could show it.
#pragma once

#include "run/job.h"

namespace cuweld::run {

struct StepKey {
  Digest key;
  Digest placement;
};

// The part of a key that does not depend on the inputs.
std::optional<plan::Key> key_of_tool(Job& job, const plan::Step& step);
// Waits for the step's inputs, apart from a module id for cicc. Nothing if one never comes.
std::optional<StepKey> key_of(Job& job, const plan::Step& step);
// The programs and data that the step runs on.
Words tools_of(Job& job, const plan::Step& step);

std::optional<StepResult> find_step(Job& job, const StepKey& key, bool needs_true_lines);
// Puts the outputs of a found step into the workspace.
StepResult restore_step(Job& job, const plan::Step& step, StepResult found);
void store_step(Job& job, const StepKey& key, const StepResult& result);

}  // namespace cuweld::run
