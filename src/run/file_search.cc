#include "run/file_search.h"

namespace cuweld::run {
namespace {

using Kind = os::FileStatus::Kind;

std::string joined_path(const std::string& folder, std::string_view name) {
  return folder + (folder.ends_with('/') ? "" : "/") + std::string(name);
}

}  // namespace

const std::optional<os::FileStatus>& FileSearch::status(const std::string& path) {
  const auto [position, is_new] = statuses_.try_emplace(path);
  if (is_new) position->second = os::status_of(path);
  return position->second;
}

FileSearch::Attempt FileSearch::look_for(const std::string& folder, const std::string& name) {
  std::string here = name.starts_with('/') ? "/" : folder;
  const Words parts = split(name, "/");
  for (size_t i = 0; i < parts.size(); ++i) {
    status(here);  // A folder's stamp must be taken before anything in it is looked at.
    const bool is_last = i + 1 == parts.size();
    std::string next = joined_path(here, parts[i]);
    const auto& found = status(next);
    if (!found || (found->kind == Kind::directory) == is_last) {
      return {.missing = {.folder = here, .name = is_last ? parts[i] : parts[i] + '/'}};
    }
    if (is_last) {
      check_settled(next);
      return {.path = std::move(next), .found = found};
    }
    here = std::move(next);
  }
  return {.missing = {.folder = folder, .name = "."}};
}

void FileSearch::require_absent(const Missing& missing) { absent_[missing.folder].insert(missing.name); }

void FileSearch::check_settled(const std::string& path) {
  if (!settled_.insert(path).second) return;
  const auto own = os::link_status_of(path);
  const auto target = own && own->kind == Kind::link ? os::status_of(path) : own;
  // Writing into a folder moves both of its times. Renaming it moves only one.
  const auto changed = [&](const os::FileStatus& file) {
    return may_be_since(file.changed_ns, started_ns_) &&
           (file.kind != Kind::directory || file.modified_ns != file.changed_ns);
  };
  if (!own || !target || changed(*own) || changed(*target)) unsettled_ = path;
  if (const size_t slash = path.rfind('/'); slash != std::string::npos && slash > 0)
    check_settled(path.substr(0, slash));
}

void FileSearch::add_absences_to(Conditions& conditions) const {
  for (const auto& [folder, names] : absent_) {
    Absences& absences = conditions.folders[context_.roots.portable_path(folder)];
    absences.names.assign(names.begin(), names.end());
    const auto& seen = statuses_.at(folder);
    if (!seen || may_be_since(seen->changed_ns, started_ns_)) continue;
    // A link that leads nowhere can come to life without a change to its folder.
    const std::string& parent = folder;
    const auto is_link = [&](const std::string& name) {
      return os::link_status_of(joined_path(parent, name.substr(0, name.find('/')))).has_value();
    };
    if (std::ranges::none_of(names, is_link)) absences.stamp = seen->stamp();
  }
}

}  // namespace cuweld::run
