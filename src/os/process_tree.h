// Stops a child and all that it started. Children stay in our process group, so that Ctrl-Z and a
// build tool's own signals reach them; a signal sent to us alone is passed down here.
#pragma once

#include <vector>

namespace cuweld::os {

// Returns the processes that were signalled.
std::vector<int> signal_tree(int root, int signal);
// Gives them a few seconds to clean up, then kills what is left.
void await_exit_or_kill(const std::vector<int>& processes);

}  // namespace cuweld::os
