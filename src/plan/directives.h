// Finds every name that the preprocessor may have looked for, whichever branches it took.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace cuweld::plan {

struct FileDirectives {
  std::vector<std::string> quoted;  // Looked for beside the file first.
  std::vector<std::string> angled;
  bool computes_a_name = false;  // #include MACRO
  bool is_volatile = false;      // The time of day, or #embed: equal files no longer mean an equal result.
};

// The names given to __has_include, directly or through macros that wrap it.
struct Probes {
  std::set<std::string> quoted;
  std::set<std::string> angled;
  bool unreadable = false;  // Some name is computed.
};

class DirectiveReader {
 public:
  FileDirectives read(std::string_view source);
  // Over all the sources read.
  Probes probes() const;

 private:
  std::vector<std::string> conditions_and_definitions_;
};

bool mentions_the_time(std::string_view text);

}  // namespace cuweld::plan
