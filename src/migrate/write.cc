// Every new file is first written beside its old one. Only renames follow, and each can be undone.
#include "migrate/change.h"
#include "os/environment.h"
#include "os/files.h"

namespace cuweld::migrate {
namespace {

struct Staged {
  Path path;
  Path fresh;  // Empty for a deletion.
  Path backup;
};

Result<> stage(const Path& source, const Change& change, std::vector<Staged>& staged) {
  const Path path = (source / change.name).lexically_normal();
  if (os::real_path(path) != path || *path.lexically_relative(source).begin() == "..") {
    return fail("{} leads through a link or out of {}", change.name, source);
  }
  CUWELD_TRY(const std::string text, os::read_file(path));
  if (text != change.before) return fail("{} changed while cuweld ran", change.name);
  const uint32_t permissions = os::status_of(path).value_or(os::FileStatus{}).permissions;
  if ((permissions & 0222U) == 0) return fail("{} is read-only", change.name);

  const std::string stem = path.parent_path() / formatted(".cuweld-{:x}", os::random_number());
  staged.push_back({.path = path, .fresh = change.after ? stem + ".new" : "", .backup = stem + ".old"});
  CUWELD_CHECK(os::write_atomically(staged.back().backup, text, permissions));
  return change.after ? os::write_atomically(staged.back().fresh, *change.after, permissions) : Result<>{};
}

Result<> commit(const std::vector<Staged>& staged) {
  for (size_t done = 0; done < staged.size(); ++done) {
    const Staged& file = staged[done];
    const auto moved = file.fresh.empty() ? os::rename(file.path, file.backup) : os::rename(file.fresh, file.path);
    if (moved) continue;
    while (done-- > 0) (void)os::rename(staged[done].backup, staged[done].path);
    return moved;
  }
  return {};
}

}  // namespace

Result<> write_changes(const Path& source, const Changes& changes) {
  const os::InterruptScope uninterrupted;
  const Path root = os::real_path(source);
  std::vector<Staged> staged;
  Result<> result;
  for (const Change& change : changes) {
    if (result) result = stage(root, change, staged);
  }
  if (result) result = commit(staged);
  for (const Staged& file : staged) {
    os::remove(file.backup);
    if (!file.fresh.empty()) os::remove(file.fresh);
  }
  if (!result) return fail("{}; nothing was written", result.error().message);
  for (const Staged& file : staged) {
    // As with `git apply`, a folder goes with its last file.
    std::error_code not_empty;
    for (Path folder = file.path.parent_path(); folder != root && std::filesystem::remove(folder, not_empty);) {
      folder = folder.parent_path();
    }
  }
  return {};
}

}  // namespace cuweld::migrate
