// A cache key as labelled fields, so that the code which hashes also explains a miss.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/digest.h"
#include "base/text.h"

namespace cuweld::plan {

struct Key {
  std::map<std::string, Words> parts;

  Key() = default;
  explicit Key(std::string_view kind);
  Key& add(const std::string& label, std::string value);
  Key& add(const std::string& label, const Digest& value) { return add(label, value.hex()); }
  Key& add_all(const std::string& label, const Words& values);
  Digest digest() const;

  static void fields(auto& self, auto& each) { each(self.parts); }
};

// One sentence for each label that differs.
Words differences(const Key& before, const Key& after);

}  // namespace cuweld::plan
