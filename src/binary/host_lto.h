// Host objects of -flto, which hold a compiler's own form of the code and no ordinary symbols.
#pragma once

#include <vector>

#include "binary/elf.h"

namespace cuweld::binary {

bool is_llvm_bitcode(Bytes bytes);
// An object of gcc's -flto without -ffat-lto-objects.
bool is_slim_lto(const Elf& object);
// The external symbols that gcc lists for the linker in such an object.
std::vector<Symbol> lto_symbols(const Elf& object);

}  // namespace cuweld::binary
