// The checkout and its build folder. Stored paths name them by a mark, so another checkout can use them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/format.h"

namespace cuweld::plan {

class Roots {
 public:
  Roots() = default;
  // Either may be empty.
  Roots(const Path& checkout, const Path& build);

  std::string portable_path(std::string_view path) const;
  // For diagnostics and the like: every path in `text`.
  std::string portable_text(std::string_view text) const;
  // Undoes both.
  std::string local(std::string_view text) const;
  // "src/a.cu" in the checkout, "<build>/a.o" in the build folder, and any other path as it is.
  std::string relative_name(const Path& absolute) const;

  bool mentioned_in(std::string_view text) const;
  // Whether compilers write the roots as they are, so that mentioned_in() finds them.
  bool are_plain() const;
  std::string spelled() const;

 private:
  struct Root {
    std::string path;
    char mark;
  };
  std::vector<Root> roots_;  // The longer first, as one may hold the other.
};

}  // namespace cuweld::plan
