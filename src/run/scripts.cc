#include "run/scripts.h"

#include <array>

#include "base/text.h"
#include "os/files.h"
#include "os/mapped_file.h"

namespace cuweld::run {

bool is_script(const Path& program) {
  std::array<char, 2> buffer{};
  return os::read_start(program, buffer) == "#!";
}

Path behind_forwarder(const Path& program) {
  constexpr uint64_t longest_forwarder = 2048;
  Words lines = split(os::read_file(program, longest_forwarder).value_or(""), "\n");
  if (lines.empty() || !has_element(Words{"#!/bin/sh", "#!/bin/bash", "#!/usr/bin/env bash"}, lines[0])) return program;
  std::erase_if(lines, [](const std::string& line) { return line.starts_with('#'); });
  const Words words = lines.size() == 1 ? split(lines[0], " \t") : Words{};
  if (words.size() != 3 || words[0] != "exec" || words[2] != R"("$@")") return program;
  const auto is_literal = [](char c) { return is_identifier_char(c) || contains("/.+-", {&c, 1}); };
  const std::string& target = words[1];
  const bool is_plain = target.starts_with('/') && std::ranges::all_of(target, is_literal);
  return is_plain && os::is_executable(target) ? Path(target) : program;
}

}  // namespace cuweld::run
