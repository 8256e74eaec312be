// Looks symbols up in a build's objects and libraries.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/format.h"
#include "base/text.h"

namespace cuweld::diagnose {

// "store" for "void ns::store<42>(int*)".
std::string base_name(std::string_view readable);

struct Definition {
  std::string symbol;
  std::string readable;
  std::string file;  // From the build folder; "libx.a(y.o)" for a member.
  bool exported = false;
  bool beside_device_code = false;
};

// What the objects, archives and shared libraries under `folder` define with one of these base names.
std::vector<Definition> find_definitions(const Path& folder, const Words& base_names);
// Whether a shared library or an archive offers the symbol to a link.
bool library_exports(const Path& library, std::string_view symbol);

}  // namespace cuweld::diagnose
