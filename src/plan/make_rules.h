// Dependency files, in make's syntax.
#pragma once

#include "plan/call.h"
#include "plan/preprocessed.h"

namespace cuweld::plan {

std::string escaped_for_make(std::string_view path);
// The file as nvcc writes it.
std::string render_rule(const DependencyRule& rule, const std::vector<Dependency>& dependencies);
// The prerequisites of the first rule in a file from gcc or clang.
Words prerequisites_in(std::string_view rules);

}  // namespace cuweld::plan
