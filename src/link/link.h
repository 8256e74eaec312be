// The link wrapper's front door: any link or archive command in, with what its objects still need.
#pragma once

#include "base/result.h"
#include "base/text.h"
#include "repair/ledger.h"

namespace cuweld::link {

struct Settings {
  Path nvcc;           // Empty to search for a toolkit.
  Path host_compiler;  // Empty for the link's own driver.
  Path clang;          // Set where clang is the CUDA compiler; empty to search for one when its objects turn up.
  Path build_directory;
  bool separable = false;   // The project asked for a device link, so it is no repair.
  Words device_link_flags;  // More of nvcc's options for the device link, such as -Xnvlink.
};

// Returns the command's exit status; the caller reports the repairs. While the ledger is empty and the command needs
// nothing, this process becomes the command.
Result<int> wrap(const Words& command, const Settings& settings, repair::Ledger& ledger);

}  // namespace cuweld::link
