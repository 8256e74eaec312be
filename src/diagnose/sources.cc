#include "diagnose/sources.h"

#include "base/text.h"
#include "os/files.h"

namespace cuweld::diagnose {
namespace {

constexpr uint64_t source_size_limit = uint64_t{4} << 20U;

bool is_cmake_file(const Path& file) { return file.filename() == "CMakeLists.txt" || file.extension() == ".cmake"; }

// `text` follows a function's name.
bool has_body(std::string_view text) {
  text = text.substr(0, 4096);
  const size_t open = text.find_first_not_of(" \t\r\n");
  const size_t end = text.find_first_of(";{");
  return open != std::string_view::npos && text[open] == '(' && end != std::string_view::npos && text[end] == '{';
}

std::optional<size_t> device_definition_in(std::string_view text, std::string_view name) {
  for (size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    if (at == 0 || is_identifier_char(text[at - 1]) || !has_body(text.substr(at + name.size()))) continue;
    const std::string_view lead = text.substr(at - std::min<size_t>(at, 512), std::min<size_t>(at, 512));
    if (contains(lead.substr(lead.find_last_of(";{}") + 1), "__device__")) return at;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Path> files_under(const Path& root, const std::function<bool(const Path&)>& wanted) {
  std::vector<Path> files;
  std::error_code error;
  std::filesystem::recursive_directory_iterator walk(root, std::filesystem::directory_options::skip_permission_denied,
                                                     error);
  for (size_t seen = 0; !error && walk != decltype(walk)() && seen < walk_limit; ++seen, walk.increment(error)) {
    const Path& path = walk->path();
    std::error_code ignored;
    if (walk->is_directory(ignored)) {
      const bool is_other_tree = path.filename().native().starts_with('.') || os::exists(path / "CMakeCache.txt");
      if (is_other_tree) walk.disable_recursion_pending();
    } else if (wanted(path) && walk->is_regular_file(ignored)) {
      files.push_back(path);
    }
  }
  std::ranges::sort(files);
  return files;
}

bool is_header(const Path& file) {
  return has_element(Words{".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".inc"}, file.extension().native());
}

std::optional<Spot> find_cmake_line(const Path& root, const std::function<bool(std::string_view)>& wanted) {
  for (const auto& file : files_under(root, is_cmake_file)) {
    const std::string text = os::read_file(file, source_size_limit).value_or("");
    size_t number = 0;
    for (const auto line : lines_of(text)) {
      ++number;
      const std::string_view code = trim(line.substr(0, line.find('#')));
      if (!code.empty() && wanted(code)) return Spot{file.lexically_relative(root), number, std::string(code)};
    }
  }
  return std::nullopt;
}

std::optional<Spot> find_in_cmake(const Path& root, std::string_view text) {
  return find_cmake_line(root, [&](std::string_view line) { return contains(line, text); });
}

std::optional<Spot> find_target(const Path& root, std::string_view target) {
  return find_cmake_line(root, [&](std::string_view line) {
    const Words words = split(line, "() \t\"");
    if (words.size() < 2 || words[1] != target) return false;
    const std::string command = lower_case(words[0]);
    return command.ends_with("add_executable") || command.ends_with("add_library");
  });
}

std::vector<Spot> find_device_definitions(const Path& root, std::string_view name) {
  std::vector<Spot> spots;
  if (name.empty()) return spots;
  const auto is_source = [](const Path& file) {
    return is_header(file) || has_element(Words{".cu", ".cpp", ".cc"}, file.extension().native());
  };
  for (const auto& file : files_under(root, is_source)) {
    const std::string text = os::read_file(file, source_size_limit).value_or("");
    if (const auto at = device_definition_in(text, name)) {
      const auto line = static_cast<size_t>(std::count(text.begin(), text.begin() + *at, '\n')) + 1;
      spots.push_back({.file = file.lexically_relative(root), .line = line});
    }
  }
  return spots;
}

}  // namespace cuweld::diagnose
