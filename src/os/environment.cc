#include "os/environment.h"

#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>

#include "base/text.h"
#include "os/files.h"

namespace cuweld::os {

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

bool variable_is_on(const char* name) {
  return !has_element(Words{"0", "off", "no", "false"}, lower_case(variable(name).value_or("0")));
}

std::vector<std::string> all_variables() {
  Words entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

void set_variable(const char* name, const std::string& value) { ::setenv(name, value.c_str(), 1); }

std::vector<Path> search_path() {
  const Words folders = split(variable("PATH").value_or(""), ":");
  return {folders.begin(), folders.end()};
}

std::optional<Path> find_program(std::string_view name) {
  if (contains(name, "/")) return is_executable(name) ? std::optional<Path>(name) : std::nullopt;
  for (const auto& folder : search_path()) {
    if (is_executable(folder / name)) return folder / name;
  }
  return std::nullopt;
}

Path own_executable() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

Path share_directory() { return own_executable().parent_path().parent_path() / "share/cuweld"; }

Path temporary_directory() { return variable("TMPDIR").value_or("/tmp"); }

std::optional<Path> private_temporary_directory() {
  Path folder = absolute_path(temporary_directory() / formatted("cuweld-{}", ::geteuid()));
  ::mkdir(folder.c_str(), 0700);
  struct stat info{};
  if (::lstat(folder.c_str(), &info) != 0 || !S_ISDIR(info.st_mode) || info.st_uid != ::geteuid()) return std::nullopt;
  return folder;
}

int64_t now_ns() { return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count(); }

int64_t steady_ns() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

uint64_t random_number() {
  uint64_t number = 0;
  return ::getrandom(&number, sizeof number, 0) > 0 ? number : steady_ns();
}

}  // namespace cuweld::os
