#include "run/workspace.h"

#include "os/environment.h"
#include "plan/step.h"

namespace cuweld::run {
namespace {

constexpr std::string_view workspace_prefix = "compile-";

// A launcher locks its folder before it writes there, so one with files and no lock is a killed launcher's.
void sweep_abandoned(const Path& parent) {
  for (const auto& name : os::names_in(parent)) {
    const Path folder = parent / name;
    if (!name.starts_with(workspace_prefix) || os::names_in(folder).empty()) continue;
    if (const auto lock = os::LockedFile::open_directory(folder, 0)) os::remove(folder);
  }
}

}  // namespace

plan::Planned<std::unique_ptr<Workspace>> Workspace::create() {
  const auto parent = os::private_temporary_directory();
  if (parent) sweep_abandoned(*parent);
  auto scratch = os::ScratchDirectory::create(parent.value_or(Path()), workspace_prefix);
  if (!scratch) return plan::bypass::scratch_failed;
  auto lock = os::LockedFile::open_directory(scratch->path(), 0);
  if (!os::write_file(scratch->path() / "in-use", "")) return plan::bypass::scratch_failed;
  return std::make_unique<Workspace>(std::move(*scratch), std::move(lock));
}

Words Workspace::localized(Words words) const {
  for (auto& word : words) {
    const size_t at = word.find(plan::scratch_mark);
    if (at != std::string::npos) word.replace(at, plan::scratch_mark.size(), scratch_.path());
  }
  return words;
}

std::string Workspace::marked(std::string_view text) const {
  return replace_all(text, scratch_.path().native(), plan::scratch_mark);
}

bool Workspace::provide(const std::string& name, std::optional<Artifact> artifact) {
  const std::scoped_lock lock(mutex_);
  const bool is_first = !artifacts_.contains(name);
  if (is_first) artifacts_[name] = std::move(artifact);
  provided_.notify_all();
  return is_first;
}

const Artifact* Workspace::await(const std::string& name) {
  std::unique_lock lock(mutex_);
  provided_.wait(lock, [&] { return artifacts_.contains(name); });
  const auto& artifact = artifacts_.at(name);
  return artifact ? &*artifact : nullptr;
}

bool Workspace::is_settled(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  return artifacts_.contains(name);
}

}  // namespace cuweld::run
