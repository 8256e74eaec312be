// A kernel as named values: the keys of JSON, and the columns of CSV.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "kernels/occupancy.h"

namespace cuweld::kernels {

// The empty alternative is for what is not known.
using FieldValue = std::variant<std::monostate, bool, uint64_t, double, std::string>;
using FieldList = std::vector<std::pair<const char*, FieldValue>>;

// What was read from the files.
FieldList measured_fields(const Kernel& kernel);
// The same, and the occupancy that follows from it.
FieldList all_fields(const Kernel& kernel, Launch launch);

}  // namespace cuweld::kernels
