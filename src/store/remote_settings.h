// Which servers to use. The environment comes first, then the user's settings file, then the project's cuweld.toml.
#pragma once

#include <cstdint>
#include <map>

#include "store/server.h"

namespace cuweld::store {

struct RemoteSettings {
  Server cache;
  Server executor;
  bool writes = false;
  bool prefers_executor = false;  // Even for short steps, and while local cores are free.
  int64_t timeout_ms = 3000;
  std::map<std::string, std::string> platform;  // What a worker must offer.
  Words problems;                               // What they concern is left unset.

  static void fields(auto& self, auto& each) {
    each(self.cache, self.executor, self.writes, self.timeout_ms, self.platform);
  }
};

Path user_settings_file();
// cuweld.toml is looked for in `project`, and then at the top of the git checkout around it.
RemoteSettings read_remote_settings(const Path& project);
// Empty if `folder` is in none.
Path git_checkout_around(Path folder);

}  // namespace cuweld::store
