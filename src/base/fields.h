// A versioned text record that CMake script can write too: a line "cuweld-KIND VERSION", then a line "NAME VALUE"
// for each field. A line break in a value is followed by a space. Names may repeat, and unknown ones are kept.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "base/text.h"

namespace cuweld {

class Fields {
 public:
  // Refuses another kind, and a version above `newest_version`.
  static Result<Fields> parse(std::string_view text, std::string_view kind, int newest_version = 1);
  std::string render(std::string_view kind, int version = 1) const;

  void add(std::string name, std::string value) { entries_.emplace_back(std::move(name), std::move(value)); }
  void add_each(const std::string& name, const Words& values);
  void add_switch(std::string name, bool on) { add(std::move(name), on ? "1" : "0"); }

  // The last value of that name; empty if there is none.
  std::string one(std::string_view name) const;
  Words all(std::string_view name) const;
  bool is_on(std::string_view name) const { return one(name) == "1"; }
  // One record for each field named `leader`, with the fields that follow it.
  std::vector<Fields> groups(std::string_view leader) const;

  bool operator==(const Fields&) const = default;

 private:
  std::vector<std::pair<std::string, std::string>> entries_;
};

}  // namespace cuweld
