#include "run/conditions.h"

#include <future>
#include <set>
#include <span>

#include "os/environment.h"
#include "os/files.h"

namespace cuweld::run {
namespace {

constexpr std::string_view program_prefix = "the program ";
constexpr std::string_view target_prefix = "the real path of ";
constexpr std::string_view time_prefix = "the time of ";

// Every match, since the first may be a wrapper that runs the next.
std::string programs_named(const Context& context, const std::string& name) {
  Words found;
  for (const auto& folder : os::search_path()) {
    if (!os::is_executable(folder / name)) continue;
    const std::string real = context.roots.portable_path(os::real_path(folder / name).native());
    if (!has_element(found, real)) found.push_back(real);
  }
  return join(found, " ");
}

std::optional<std::string> first_changed_among(std::span<const FileFact> files, const Context& context) {
  os::StatusReader reader;
  for (const auto& file : files) {
    std::string path = context.roots.local(file.path);
    const auto status = reader.status_of(path);
    if (!status || status->size != file.size) return path;
    if (status->stamp() != file.stamp && context.digests.of(path).value_or(FileFact{}).digest != file.digest)
      return path;
  }
  return std::nullopt;
}

// Thrust brings 1,600 headers, and asking after each is most of a hit's time.
std::optional<std::string> first_changed(std::span<const FileFact> files, const Context& context) {
  constexpr size_t worth_a_thread = 600;
  if (files.size() <= worth_a_thread) return first_changed_among(files, context);
  auto later = std::async(std::launch::async | std::launch::deferred, first_changed_among,
                          files.subspan(files.size() / 2), std::cref(context));
  const auto earlier = first_changed_among(files.first(files.size() / 2), context);
  return earlier ? earlier : later.get();
}

std::optional<std::string> first_appeared(const std::string& folder, const Absences& absences) {
  constexpr size_t worth_listing = 24;
  const auto status = os::status_of(folder);
  if (!status || status->stamp() == absences.stamp) return std::nullopt;
  std::set<std::string> listed;  // In lower case, for the file systems that ignore it.
  if (absences.names.size() > worth_listing) {
    for (const auto& name : os::names_in(folder)) listed.insert(lower_case(name));
  }
  for (const auto& name : absences.names) {
    const bool is_folder = name.ends_with('/');
    if (!listed.empty() && !listed.contains(lower_case(name.substr(0, name.size() - (is_folder ? 1 : 0))))) continue;
    Path path = Path(folder) / name;
    if (os::exists(path) && os::is_directory(path) == is_folder) return path;
  }
  return std::nullopt;
}

}  // namespace

std::string fact::program(const std::string& name) { return std::string(program_prefix) + name; }

std::string fact::file_time(const Context& context, const std::string& path) {
  return std::string(time_prefix) + context.roots.portable_path(path);
}

std::string fact::real_path(const Context& context, const std::string& path) {
  return std::string(target_prefix) + context.roots.portable_path(path);
}

std::string value_of_fact(const Context& context, const std::string& name) {
  if (name.starts_with(target_prefix)) {
    return context.roots.portable_path(os::real_path(context.roots.local(name.substr(target_prefix.size()))).native());
  }
  if (name == fact::location) return context.roots.spelled() + os::current_directory().native();
  if (name == fact::output) return context.output_name;
  if (name.starts_with(program_prefix)) return programs_named(context, name.substr(program_prefix.size()));
  if (name.starts_with(time_prefix)) {
    const auto status = os::status_of(context.roots.local(name.substr(time_prefix.size())));
    return status ? formatted("{} {}", status->modified_ns / 1'000'000'000, status->size) : "";
  }
  std::string settings;
  if (name != fact::locale) return settings;
  for (const auto* variable : {"LC_ALL", "LC_CTYPE", "LC_MESSAGES", "LANG", "LANGUAGE", "GCC_COLORS"}) {
    settings += os::variable(variable).value_or("") + '\n';
  }
  return settings;
}

bool Conditions::require_file(const Context& context, const std::string& path) {
  auto file = context.digests.of(path);
  const auto status = os::status_of(path);
  if (!file || !status) return false;
  // The digest may date from before the compile, and the file have changed since.
  if (status->stamp() != file->stamp && os::digest_of_file(path) != file->digest) return false;
  file->path = context.roots.portable_path(path);
  files.push_back(std::move(*file));
  return true;
}

void Conditions::require_fact(const Context& context, const std::string& name) {
  facts[name] = value_of_fact(context, name);
}

void Conditions::merge(const Conditions& other) {
  std::set<std::string> paths;
  for (const auto& file : files) paths.insert(file.path);
  for (const auto& file : other.files) {
    if (paths.insert(file.path).second) files.push_back(file);
  }
  for (const auto& [folder, theirs] : other.folders) {
    const auto [position, is_new] = folders.try_emplace(folder, theirs);
    if (is_new) continue;
    Absences& ours = position->second;
    if (ours.stamp != theirs.stamp) ours.stamp = 0;
    std::set<std::string> names(ours.names.begin(), ours.names.end());
    names.insert(theirs.names.begin(), theirs.names.end());
    ours.names.assign(names.begin(), names.end());
  }
  facts.insert(other.facts.begin(), other.facts.end());
}

std::optional<std::string> first_broken(const Conditions& conditions, const Context& context) {
  if (const auto path = first_changed(conditions.files, context))
    return *path + (os::exists(*path) ? " changed" : " is gone");
  for (const auto& [name, value] : conditions.facts) {
    if (value_of_fact(context, name) != value) return context.roots.local(name) + " changed, and is part of the result";
  }
  for (const auto& [folder, absences] : conditions.folders) {
    if (const auto path = first_appeared(context.roots.local(folder), absences)) {
      return *path + " appeared where the compiler looks";
    }
  }
  return std::nullopt;
}

}  // namespace cuweld::run
