// Which of NVIDIA's libraries a C symbol is in.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "toolchain/toolkit.h"

namespace cuweld::diagnose {

struct Provider {
  std::string library;  // "cublas"
  Path file;            // Empty if the toolkit lacks the library, and only the symbol's prefix speaks.

  // Its name after CUDA::; empty for a library that FindCUDAToolkit does not know.
  std::string imported_target() const;
};

// None where the toolkit has the library that the prefix suggests, and neither that nor another has the symbol.
std::optional<Provider> provider_of(std::string_view symbol, const toolchain::Toolkit* toolkit);

}  // namespace cuweld::diagnose
