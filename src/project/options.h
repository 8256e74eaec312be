// The options of `cuweld build` that stay with a build folder.
#pragma once

#include <string>

#include "base/fields.h"

namespace cuweld::project {

struct Options {
  Path source_directory;
  Path build_directory;  // Not stored.
  std::string cmake;     // Empty for the one on PATH.
  std::string generator;
  std::string preset;
  std::string configuration;
  std::string architectures;
  std::string compiler;
  std::string toolkit;
  std::string host_compiler;
  Words debug_patterns;  // "*" for all.
  bool line_info = false;
  bool fast = false;
  bool strict = false;
  Words switched_off;
  Words definitions;  // NAME=VALUE
  Words cmake_arguments;
};

// Options without a source folder, where cuweld has not built yet.
Result<Options> read_options(const Path& build_directory);
Result<> write_options(const Options& options);
std::string text_of(const Options& options);

// An entry of the folder's CMakeCache.txt; empty if there is none.
std::string cache_entry(const Path& build_directory, std::string_view name);

}  // namespace cuweld::project
