// What must still be true for a stored result to be the right one.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "run/context.h"

namespace cuweld::run {

// Names that the preprocessor looked for in a folder, and did not find. A folder's name ends in '/'.
struct Absences {
  uint64_t stamp = 0;  // Of the folder: while it holds, nothing has appeared.
  Words names;

  static void fields(auto& self, auto& each) { each(self.stamp, self.names); }
};

// Paths are portable, by plan::Roots.
struct Conditions {
  std::vector<FileFact> files;
  std::map<std::string, Absences> folders;
  std::map<std::string, std::string> facts;

  // False if the file cannot be read, or has changed since this compile first read it.
  bool require_file(const Context& context, const std::string& path);
  void require_fact(const Context& context, const std::string& name);
  void merge(const Conditions& other);

  static void fields(auto& self, auto& each) { each(self.facts, self.files, self.folders); }
};

namespace fact {

constexpr const char* location = "the checkout's location";
constexpr const char* output = "the output's name";
constexpr const char* locale = "the locale";
std::string program(const std::string& name);
std::string real_path(const Context& context, const std::string& path);
std::string file_time(const Context& context, const std::string& path);

}  // namespace fact

std::string value_of_fact(const Context& context, const std::string& name);

// A sentence on the first condition that no longer holds; nothing if they all do.
std::optional<std::string> first_broken(const Conditions& conditions, const Context& context);

}  // namespace cuweld::run
