// What one call of the old module gave to nvcc, said in CMake's own terms.
#pragma once

#include "migrate/migration.h"

namespace cuweld::migrate {

struct CallSettings {
  Words prelude;  // Lines that fill the variables that `options` names.
  // Lists, by configuration; "" is for all of them. They are written to stand inside quotes.
  std::map<std::string, Words> options;
  std::string include_directories;
  Words properties;  // Of the target: a name, a space and a value.
  bool links_with_host_flags = false;
  bool may_be_separable = false;
};

// Settles CUDA_PROPAGATE_HOST_FLAGS, once, before any call.
void rewrite_propagation(Migration& migration);
CallSettings settings_of(Migration& migration, const CompileCall& call);

// The lines that apply them. `mixed` says that the target may have sources in other languages.
Words target_lines(const CallSettings& settings, const std::string& target, bool mixed);
Words source_lines(const CallSettings& settings, const std::string& sources);

}  // namespace cuweld::migrate
