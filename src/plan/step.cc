#include "plan/step.h"

namespace cuweld::plan {

std::string Step::value_after(std::string_view option) const {
  const auto found = std::ranges::find(words, option);
  return words.end() - found > 1 ? *(found + 1) : "";
}

void Step::set_value_after(std::string_view option, const std::string& value) {
  const auto found = std::ranges::find(words, option);
  if (words.end() - found > 1) *(found + 1) = value;
}

void Step::rename_output(const std::string& from, const std::string& to) {
  const std::string old_path = in_scratch(from);
  const std::string new_path = in_scratch(to);
  for (auto& word : words) {
    if (word.ends_with(old_path)) word = word.substr(0, word.size() - old_path.size()) + new_path;
  }
  std::ranges::replace(outputs, std::string(from), to);
}

const Step* Plan::find(Tool tool) const {
  const auto found = std::ranges::find(steps, tool, &Step::tool);
  return found == steps.end() ? nullptr : &*found;
}

}  // namespace cuweld::plan
