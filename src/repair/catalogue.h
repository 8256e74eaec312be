// Every repair by its stable name. docs/repairs.md has a section for each.
#pragma once

#include <span>
#include <string_view>

#include "base/text.h"

namespace cuweld::repair {

struct Kind {
  std::string_view name;
  std::string_view summary;
  std::string_view lasting_fix;
};

std::span<const Kind> catalogue();
const Kind* kind_named(std::string_view name);
Words all_names();

}  // namespace cuweld::repair
