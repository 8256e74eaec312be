// What a compiler command asks for, as far as its words tell.
#pragma once

#include <optional>
#include <string>

#include "flags/arguments.h"
#include "plan/bypass.h"
#include "plan/roots.h"

namespace cuweld::plan {

struct DependencyRule {
  std::string file;
  std::string target;
  bool with_system_headers = true;
  bool with_phony_targets = false;
  bool escapes_fully = false;  // nvcc escapes only spaces.
};

struct Call {
  enum class Kind : uint8_t { nvcc_compile, device_link, clang_compile };
  Kind kind = Kind::nvcc_compile;
  std::string source;  // Empty for a device link.
  std::string output;
  std::optional<DependencyRule> rule;
  // The words that can reach the output, with paths apart from their options.
  struct Word {
    std::string text;
    bool is_path = false;
  };
  std::vector<Word> words;
  bool native_gpu = false;
  bool native_cpu = false;
  bool records_locations = false;  // For clang; nvcc's plan tells it better.
  bool has_seed = false;
  bool passes_options_to_cicc = false;
  bool prints_figures = false;  // The user asked for ptxas's report.
};

// `arguments` include those of options files and of nvcc's environment variables.
Planned<Call> classify_nvcc(const flags::Arguments& arguments);
Planned<Call> classify_clang(const Words& words);

Words portable_words(const Call& call, const Roots& roots);

}  // namespace cuweld::plan
