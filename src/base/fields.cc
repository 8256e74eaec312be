#include "base/fields.h"

namespace cuweld {

Result<Fields> Fields::parse(std::string_view text, std::string_view kind, int newest_version) {
  const auto next_line = [&text] {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    return line;
  };
  const std::string prefix = formatted("cuweld-{} ", kind);
  const std::string_view header = next_line();
  const auto version = header.starts_with(prefix) ? parse_number(header.substr(prefix.size())) : std::nullopt;
  if (!version) return fail("it is no {} file of cuweld's", kind);
  if (*version > newest_version) return fail("a newer cuweld wrote it");

  Fields fields;
  while (!text.empty()) {
    const std::string_view line = next_line();
    const size_t space = std::min(line.find(' '), line.size());
    const std::string_view value = line.substr(std::min(space + 1, line.size()));
    if (space > 0) {
      fields.add(std::string(line.substr(0, space)), std::string(value));
    } else if (!line.empty() && !fields.entries_.empty()) {
      fields.entries_.back().second.append("\n").append(value);
    }
  }
  return fields;
}

std::string Fields::render(std::string_view kind, int version) const {
  std::string text = formatted("cuweld-{} {}\n", kind, version);
  for (const auto& [name, value] : entries_) text += name + ' ' + replace_all(value, "\n", "\n ") + '\n';
  return text;
}

void Fields::add_each(const std::string& name, const Words& values) {
  for (const auto& value : values) add(name, value);
}

std::string Fields::one(std::string_view name) const {
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    if (entry->first == name) return entry->second;
  }
  return {};
}

Words Fields::all(std::string_view name) const {
  Words values;
  for (const auto& entry : entries_) {
    if (entry.first == name) values.push_back(entry.second);
  }
  return values;
}

std::vector<Fields> Fields::groups(std::string_view leader) const {
  std::vector<Fields> found;
  for (const auto& entry : entries_) {
    if (entry.first == leader) found.emplace_back();
    if (!found.empty()) found.back().entries_.push_back(entry);
  }
  return found;
}

}  // namespace cuweld
