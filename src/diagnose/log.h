// Boils a build log of any size down to its signs, in constant memory.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "diagnose/signs.h"

namespace cuweld::diagnose {

// One line that showed a sign. Its text is free of colour codes, time stamps and the prefixes of CI and MSBuild.
struct Clue {
  Words captures;
  std::string line;
  Words before;  // A few lines on either side, in their order.
  Words after;
  std::string command;  // The last compile or link command that the log showed; may be empty.
  size_t position = 0;  // Counts the lines before it.

  // The last capture, which is what the line is about.
  std::string subject() const { return captures.empty() ? "" : captures.back(); }
  // "src/a.cu:12", where the line starts with a compiler's location; else empty.
  std::string location() const;
  bool is_near(std::string_view text) const;
};

class Log {
 public:
  static constexpr size_t line_limit = size_t{16} << 10U;  // The rest of a longer line is not read.
  static constexpr size_t bytes_kept_per_sign = size_t{256} << 10U;

  void feed(std::string_view piece);
  void finish() { end_line(); }

  // Distinct ones, in the order of the log.
  const std::vector<Clue>& clues(Sign sign) const { return kept_[static_cast<size_t>(sign)].clues; }
  const Clue* first(Sign sign) const { return clues(sign).empty() ? nullptr : &clues(sign).front(); }
  bool shows(Sign sign) const { return !clues(sign).empty(); }
  // Whether any command that the log showed had -G.
  bool shows_device_debug() const { return device_debug_; }
  // Whether CMake went on to finish configuring after this line.
  bool was_survived(const Clue& clue) const { return clue.position < configured_at_; }

 private:
  static constexpr size_t context_lines = 4;
  enum class Escape : uint8_t { none, started, sequence, string };
  struct Kept {
    std::vector<Clue> clues;
    std::set<Words> seen;
    size_t bytes = 0;
  };
  struct Open {
    Sign sign;
    size_t index;
  };

  void take_unusual(char c);
  void end_line();
  void look_for_signs(std::string_view line);
  void keep(const SignRow& row, std::string_view line);

  std::array<char, line_limit> line_{};
  size_t size_ = 0;
  Escape escape_ = Escape::none;
  std::array<std::string, context_lines> recent_;
  size_t lines_ = 0;
  size_t configured_at_ = 0;
  std::string command_;
  bool device_debug_ = false;
  std::vector<Open> open_;  // Clues that still lack lines after them.
  std::array<Kept, static_cast<size_t>(Sign::count)> kept_;
};

}  // namespace cuweld::diagnose
