// A linker command, read as far as needed to find its inputs and to put others in their place.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/text.h"

namespace cuweld::link {

struct LineInput {
  Path path;  // A -l is resolved.
  bool whole_archive = false;
  // Where it is written: it may be one item of a -Wl, list, and "-l name" takes two words.
  size_t word = 0;
  size_t begin = 0;
  size_t size = 0;
  bool takes_next_word = false;
};

struct LinkLine {
  Words words;  // The whole command, with response files expanded.
  bool had_response_file = false;
  size_t first_argument = 1;  // Before it stand launchers and the driver.
  bool by_nvcc = false;
  Path output = "a.out";
  std::vector<LineInput> inputs;
  Words library_names;   // Of every -l, found or not.
  Words wanted_symbols;  // By -u.
  bool has_sources = false;

  const std::string& driver() const { return words[first_argument - 1]; }
  bool has(std::string_view word) const { return has_element(words, word); }
  bool makes_shared_library() const { return has("-shared") || has("--shared") || has("-Wl,-shared"); }
};

constexpr int response_file_depth_limit = 16;
constexpr uint64_t response_file_size_limit = uint64_t{64} << 20U;

// Replaces each @FILE by its words. The size limit counts all files together.
Result<Words> expand_response_files(const Words& words);
// Fails for a command that cannot be read, which then runs as it is.
Result<LinkLine> read_link_line(const Words& command);

struct LineEdits {
  Words first;
  Words last;
  std::map<size_t, Path> replacements;  // By index into LinkLine::inputs.
};

Words edited(const LinkLine& line, const LineEdits& edits);
// The text of a response file for gcc and clang.
std::string response_file_text(const Words& words);

}  // namespace cuweld::link
