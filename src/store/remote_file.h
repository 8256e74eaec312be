// What one TOML file says about remote servers.
#pragma once

#include <map>

#include "store/server.h"

namespace cuweld::store {

// By key, as the environment would give them. A list, or a table's NAME=VALUE pairs, has one item to a line.
using SettingValues = std::map<std::string, std::string>;

struct RemoteFile {
  SettingValues remote;
  std::vector<SettingValues> servers;
};

// A project may name servers and a platform, and nothing else. No error repeats a value.
Result<RemoteFile> read_remote_file(const Path& file, bool is_the_users);

}  // namespace cuweld::store
