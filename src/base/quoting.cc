#include "base/quoting.h"

namespace cuweld {

std::string shell_quoted(std::string_view word) {
  const auto is_plain = [](char c) { return is_identifier_char(c) || contains("@%+=:,./-", {&c, 1}); };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  return formatted("'{}'", replace_all(word, "'", R"('\'')"));
}

std::string shell_line(const Words& words) {
  Words quoted;
  for (const auto& word : words) quoted.push_back(shell_quoted(word));
  return join(quoted, " ");
}

Result<Words> split_shell_words(std::string_view line) {
  Words words;
  bool in_word = false;
  char quote = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (quote == 0 && contains(" \t\r\n", {&c, 1})) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    const bool escapes =
        c == '\\' && i + 1 < line.size() && (quote == 0 || (quote == '"' && contains("\"\\$`", line.substr(i + 1, 1))));
    if (escapes) {
      words.back() += line[++i];
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) return fail("a {} is never closed in: {}", quote, line.substr(0, 200));
  return words;
}

std::string cmake_quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '\r') {
      quoted += "\\r";
      continue;
    }
    if (c == '\\' || c == '"' || c == '$' || c == '@') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

}  // namespace cuweld
