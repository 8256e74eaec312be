#include "kernels/build_tree.h"

#include <algorithm>

#include "base/text.h"
#include "os/files.h"

namespace cuweld::kernels {
namespace {

// Ninja and make escape other characters, each in its own way.
bool is_unescaped(char c) { return is_identifier_char(c) || c == '.' || c == '/' || c == '-' || c == '+'; }

std::string_view last_plain_run(std::string_view path) {
  return path.substr(std::find_if_not(path.rbegin(), path.rend(), is_unescaped).base() - path.begin());
}

bool is_skipped_folder(const Path& folder) {
  const std::string name = folder.filename();
  return name.starts_with('.') || name.starts_with("CompilerId") || name == "CMakeTmp" || name == "CMakeScratch";
}

bool may_hold_kernels(const Path& file, bool with_objects) {
  const std::string name = file.filename();
  if (name.starts_with("CMakeDetermineCompilerABI")) return false;
  const Words objects{".o", ".obj", ".lo", ".os", ".cubin", ".fatbin"};
  if (has_element(objects, file.extension().native())) return with_objects;
  return name.ends_with(".a") || name.ends_with(".so") || contains(name, ".so.") || os::is_executable(file);
}

}  // namespace

std::vector<Path> binaries_under(const Path& folder, bool with_objects) {
  std::vector<Path> found;
  for (const auto& entry : os::list_directory(folder)) {
    std::error_code ignored;
    const auto type = std::filesystem::symlink_status(entry, ignored).type();
    if (type == std::filesystem::file_type::directory && !is_skipped_folder(entry)) {
      if (with_objects || entry.filename() != "CMakeFiles") append(found, binaries_under(entry, with_objects));
    } else if (type == std::filesystem::file_type::regular && may_hold_kernels(entry, with_objects)) {
      found.push_back(entry);
    }
  }
  return found;
}

Path source_directory_of(const Path& build_directory) {
  constexpr std::string_view label = "CMAKE_HOME_DIRECTORY:INTERNAL=";
  const std::string cache = os::read_file(build_directory / "CMakeCache.txt").value_or("");
  for (const auto line : lines_of(cache)) {
    if (line.starts_with(label)) return line.substr(label.size());
  }
  return {};
}

CurrentOutputs::CurrentOutputs(const Path& build_directory) : build_directory_(build_directory) {
  const auto add = [&](const Path& file) {
    if (auto text = os::read_file(file)) rules_.push_back(std::move(*text));
  };
  add(build_directory / "build.ninja");
  for (const auto& file : os::list_directory(build_directory / "CMakeFiles")) {
    if (file.extension() == ".ninja") add(file);
  }
  if (rules_.empty()) {
    const std::string targets = os::read_file(build_directory / "CMakeFiles/TargetDirectories.txt").value_or("");
    for (const auto folder : lines_of(targets)) add(Path(folder) / "build.make");
  }
  for (const std::string_view text : rules_) {
    for (auto at = text.begin(); (at = std::find_if(at, text.end(), is_unescaped)) != text.end();) {
      const auto end = std::find_if_not(at, text.end(), is_unescaped);
      words_.emplace(at, end);
      at = end;
    }
  }
}

bool CurrentOutputs::has(const Path& output) const {
  const Path relative = output.lexically_relative(build_directory_);
  return rules_.empty() || words_.contains(last_plain_run(relative.native())) ||
         words_.contains(last_plain_run(output.native()));
}

}  // namespace cuweld::kernels
