// The scratch folder of one compile, and the files that its steps hand to each other.
#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>

#include "base/text.h"
#include "os/files.h"
#include "os/locked_file.h"
#include "plan/bypass.h"
#include "plan/preprocessed.h"

namespace cuweld::run {

// A finished file of the scratch folder.
struct Artifact {
  Digest exact;
  Digest bare;  // Of code with line markers: without them. Otherwise the same as `exact`.
  plan::TextTraits traits;
  std::vector<plan::Dependency> dependencies;
  bool misplaced = false;  // Its line markers may be those of an earlier version of the source.
};

class Workspace {
 public:
  static plan::Planned<std::unique_ptr<Workspace>> create();
  Workspace(os::ScratchDirectory scratch, std::optional<os::LockedFile> lock)
      : lock_(std::move(lock)), scratch_(std::move(scratch)) {}

  Path path_of(std::string_view name) const { return scratch_.path() / name; }
  // Between plan::scratch_mark and the real folder.
  Words localized(Words words) const;
  std::string marked(std::string_view text) const;

  // Only the first word on a name counts. Returns whether this was it.
  bool provide(const std::string& name, std::optional<Artifact> artifact);
  // Waits for it. Null if it will never come.
  const Artifact* await(const std::string& name);
  bool is_settled(const std::string& name);

 private:
  std::optional<os::LockedFile> lock_;  // Shows that the folder is in use.
  os::ScratchDirectory scratch_;
  std::mutex mutex_;
  std::condition_variable provided_;
  std::map<std::string, std::optional<Artifact>> artifacts_;
};

}  // namespace cuweld::run
