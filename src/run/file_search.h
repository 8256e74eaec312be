// Retraces a compiler's search for files, and notes where it found nothing: a file that appears there later
// would be taken instead.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "os/files.h"
#include "run/conditions.h"

namespace cuweld::run {

class FileSearch {
 public:
  // `started_ns` is the file clock's time before the compiler read anything.
  FileSearch(const Context& context, int64_t started_ns) : context_(context), started_ns_(started_ns) {}

  struct Missing {
    std::string folder;
    std::string name;
  };
  struct Attempt {
    std::string path;
    std::optional<os::FileStatus> found;
    Missing missing;  // The first part of the path that is not there.
  };
  Attempt look_for(const std::string& folder, const std::string& name);
  void require_absent(const Missing& missing);

  // Notes whether the file, or the way to it, changed while the compiler ran.
  void check_settled(const std::string& path);
  const std::optional<std::string>& unsettled() const { return unsettled_; }

  void add_absences_to(Conditions& conditions) const;

 private:
  const std::optional<os::FileStatus>& status(const std::string& path);

  const Context& context_;
  int64_t started_ns_;
  std::unordered_map<std::string, std::optional<os::FileStatus>> statuses_;
  std::set<std::string> settled_;
  std::map<std::string, std::set<std::string>> absent_;
  std::optional<std::string> unsettled_;
};

}  // namespace cuweld::run
