// What `cuweld toolchains` prints.
#pragma once

#include <string>
#include <vector>

#include "toolchain/compilers.h"
#include "toolchain/search.h"

namespace cuweld::toolchain {

struct Inventory {
  std::vector<Toolkit> toolkits;
  std::vector<Compiler> compilers;
};

Inventory take_inventory();
std::string as_text(const Inventory& inventory);
std::string as_json(const Inventory& inventory);

}  // namespace cuweld::toolchain
