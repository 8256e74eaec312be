// Whole results in the remote cache. A list is kept for each command and content of its source, so that one
// developer's edits do not push out another's results.
#pragma once

#include "run/manifest.h"

namespace cuweld::run {

// Reads the settings. Called only after a local miss, so that a local hit pays nothing for it.
void connect_to_remote(const Context& context);

// What is found is put into the local cache too.
std::optional<Product> find_remote_product(const plan::Key& command, const Context& context);
void share_product(const plan::Key& command, Conditions conditions, const Product& product, const Context& context);

}  // namespace cuweld::run
