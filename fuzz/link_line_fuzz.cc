// A linker command, and the edits that put other files in its inputs' places.
#include "link/link_line.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace cuweld;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  // Paths would lead to this machine's files.
  if (contains(text, "/") || contains(text, "..")) return 0;
  const auto line = link::read_link_line(split(text, " \n"));
  if (!line) return 0;
  link::LineEdits edits{.first = {"first.o"}, .last = {"last.a"}};
  for (size_t i = 0; i < line->inputs.size(); ++i) edits.replacements[i] = "other.a";
  link::edited(*line, edits);
  return 0;
}
