// Small operations on strings and lists of them.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cuweld {

using Words = std::vector<std::string>;

// Splits at any of `separators`, and drops empty pieces.
Words split(std::string_view text, std::string_view separators);
// Each line without its "\n" or "\r\n". The views point into `text`.
std::vector<std::string_view> lines_of(std::string_view text);
std::string join(const Words& words, std::string_view separator);
std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
bool is_identifier_char(char c);

// As text.find(part, from), and many times quicker on megabytes.
size_t find_in(std::string_view text, std::string_view part, size_t from = 0);
inline bool contains(std::string_view text, std::string_view part) {
  return find_in(text, part) != std::string_view::npos;
}

template <class Prefixes = std::initializer_list<std::string_view>>
bool starts_with_any(std::string_view text, const Prefixes& prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

template <class Range, class Value>
bool has_element(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

template <class T>
void append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

// The whole of `text` as a number.
template <class Number = int>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// The candidate that `typed` is most likely a slip for, if any is near.
std::optional<std::string> nearest(std::string_view typed, const Words& candidates);
// "1 file", "2 files".
std::string counted(size_t count, std::string_view noun);
// "512 B", "1.5 MB".
std::string human_size(uint64_t bytes);

}  // namespace cuweld
