#include "flags/legacy_words.h"

namespace cuweld::flags {

Words split_legacy_flags(std::string_view text) {
  Words words(1);
  bool quoted = false;
  bool keeps_quotes = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    std::string& word = words.back();
    if (c == '\\' && i + 1 < text.size()) {
      word += text[++i];
    } else if (c == '"' && (quoted || contains(text.substr(i + 1), "\""))) {
      if (!quoted) keeps_quotes = !word.empty();
      if (keeps_quotes) word += c;
      quoted = !quoted;
    } else if (c == ';' || (!quoted && contains(" \t\r\n", {&c, 1}))) {
      words.emplace_back();
    } else {
      word += c;
    }
  }
  std::erase(words, "");
  return words;
}

Words split_cmake_list(std::string_view list) {
  Words items(1);
  for (size_t i = 0; i < list.size(); ++i) {
    if (list.substr(i, 2) == "\\;") {
      items.back() += list[++i];
    } else if (list[i] == ';') {
      items.emplace_back();
    } else {
      items.back() += list[i];
    }
  }
  std::erase(items, "");
  return items;
}

}  // namespace cuweld::flags
