#include "project/locate.h"

#include "os/files.h"

namespace cuweld::project {
namespace {

struct CallText {
  size_t line = 0;
  std::string command;  // In lower case.
  std::vector<std::string_view> lines;

  std::string first_argument() const {
    for (const auto text : lines) {
      const Words words = split(text.data() == lines[0].data() ? text.substr(text.find('(')) : text, " \t()\"");
      if (!words.empty()) return words[0];
    }
    return {};
  }
};

// A call runs from a line that starts with "name(" to the next such line, which is exact enough to point a reader.
std::vector<CallText> calls_in(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<CallText> calls;
  size_t number = 0;
  for (auto line : lines_of(text)) {
    ++number;
    line = line.substr(0, line.find('#'));
    const std::string_view name = trim(line.substr(0, line.find('(')));
    if (contains(line, "(") && !name.empty() && std::ranges::all_of(name, is_identifier_char)) {
      calls.push_back({number, lower_case(name)});
    }
    if (!calls.empty()) calls.back().lines.push_back(line);
  }
  return calls;
}

}  // namespace

size_t line_of_call(std::string_view text, std::string_view command, std::string_view target) {
  std::vector<size_t> of_command;
  size_t of_target = 0;
  for (const auto& call : calls_in(text)) {
    const bool names_target = call.first_argument() == target;
    if (call.command == command && names_target) return call.line;
    if (call.command == command) of_command.push_back(call.line);
    if (names_target && of_target == 0 && call.command != "project") of_target = call.line;
  }
  if (of_command.size() == 1) return of_command[0];
  return of_target;
}

size_t line_of_setting(std::string_view text, std::string_view owner, std::string_view piece) {
  size_t found = 0;
  for (const auto& call : calls_in(text)) {
    const auto mentions_owner = [&](std::string_view line) { return contains(upper_case(line), upper_case(owner)); };
    if (call.command == "message" || std::ranges::none_of(call.lines, mentions_owner)) continue;
    for (size_t i = 0; i < call.lines.size(); ++i) {
      if (contains(call.lines[i], piece)) found = call.line + i;
    }
  }
  return found;
}

std::string place_of_call(const Settings& settings, const Path& list_file, std::string_view command,
                          std::string_view target) {
  const size_t line = line_of_call(os::read_file(list_file).value_or(""), command, target);
  return line == 0 ? settings.shown(list_file) : formatted("{}:{}", settings.shown(list_file), line);
}

std::string place_of_setting(const Settings& settings, const Path& list_file, std::string_view owner,
                             std::string_view piece) {
  std::vector<Path> files{list_file};
  for (Path folder = list_file.parent_path();
       folder.native().starts_with(settings.source_directory.native()) && folder.has_relative_path();
       folder = folder.parent_path()) {
    files.push_back(folder / "CMakeLists.txt");
  }
  for (const auto& file : files) {
    const size_t line = line_of_setting(os::read_file(file).value_or(""), owner, piece);
    if (line != 0) return formatted("{}:{}", settings.shown(file), line);
  }
  return {};
}

}  // namespace cuweld::project
