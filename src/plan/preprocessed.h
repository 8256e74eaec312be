// Reads C++ with line markers, as the preprocessor and cudafe++ write it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plan/roots.h"

namespace cuweld::plan {

struct Dependency {
  std::string path;
  bool is_system = false;

  static void fields(auto& self, auto& each) { each(self.path, self.is_system); }
};

struct TextTraits {
  bool reads_line = false;  // Through __builtin_LINE and its kin, which the preprocessor leaves alone.
  bool reads_path = false;
  bool holds_root = false;         // As __FILE__ brings about.
  bool assembler_reads = false;    // .incbin or .include
  bool asks_architecture = false;  // __nvvm_reflect
};

struct Preprocessed {
  // The code without line numbers, file names, blank lines and #if 0 blocks. Comment edits leave it alone.
  std::string bare_text;
  std::vector<Dependency> dependencies;  // The main file, then the headers as first entered.
  TextTraits traits;
};

Preprocessed read_preprocessed(std::string_view text, const Roots& roots = {});

// The same code with every line outside system headers on line 1 of its file.
std::string flattened(std::string_view text);

}  // namespace cuweld::plan
