#include "store/remote_file.h"

#include <toml++/toml.h>

#include "os/files.h"

namespace cuweld::store {
namespace {

constexpr uint64_t settings_size_limit = 1'000'000;
// toml++ recurses once for each part of a dotted key.
constexpr ptrdiff_t dot_limit = 1000;

Result<std::string> text_of(const toml::node& node, std::string_view key) {
  if (key == "write") {
    if (!node.is_boolean()) return fail("must be true or false");
    return node.value_or(false) ? "1" : "0";
  }
  if (key == "timeout" && node.is_number()) return formatted("{}", node.value_or(0.0));
  if (node.is_string()) return node.value_or(std::string());
  if (!node.is_table() || (key != "platform" && key != "headers")) return fail("must be a string in quotes");
  std::string lines;
  for (const auto& [name, value] : *node.as_table()) {
    if (!value.is_string()) return fail("must hold only strings in quotes");
    lines += formatted("{}{}{}\n", name.str(), key == "headers" ? ": " : "=", value.value_or(std::string()));
  }
  return lines;
}

Result<SettingValues> values_in(const toml::node& node, const Words& keys, const Path& file) {
  if (!node.is_table()) return fail("{}:{}: this must be a table, such as [remote]", file, node.source().begin.line);
  SettingValues values;
  for (const auto& [key, value] : *node.as_table()) {
    const std::string place = formatted("{}:{}: {}", file, value.source().begin.line, key.str());
    if (!has_element(keys, key.str())) {
      const auto near = nearest(key.str(), keys);
      return fail("{} cannot be set here; {}", place,
                  near ? "did you mean " + *near + "?" : "these can: " + join(keys, ", "));
    }
    const auto text = text_of(value, key.str());
    if (!text) return fail("{} {}", place, text.error().message);
    values[std::string(key.str())] = *text;
  }
  return values;
}

Result<toml::table> parse_toml(std::string_view text, const Path& file) {
  if (std::ranges::any_of(lines_of(text), [](auto line) { return std::ranges::count(line, '.') > dot_limit; })) {
    return fail("{}: a line may have at most {} dots", file, dot_limit);
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    // The library's description may quote a secret.
    return fail("{}:{}:{}: this is not TOML in UTF-8; strings need straight quotes, and a key may stand only once",
                file, error.source().begin.line, error.source().begin.column);
  }
}

}  // namespace

Result<RemoteFile> read_remote_file(const Path& file, bool is_the_users) {
  if (!os::is_file(file)) return RemoteFile{};
  CUWELD_TRY(const std::string text, os::read_file(file, settings_size_limit));
  // Faults in a file that holds only other features' tables are theirs to report.
  const std::string letters = lower_case(replace_all(text, std::string_view("\0", 1), ""));
  if (!is_the_users && !contains(letters, "remote")) return RemoteFile{};
  CUWELD_TRY(const toml::table tables, parse_toml(text, file));

  RemoteFile found;
  Words keys{"cache", "executor", "platform"};
  if (is_the_users) append(keys, {"write", "timeout"});
  for (const auto& [name, table] : tables) {
    if (name.str() == "remote") {
      CUWELD_TRY(found.remote, values_in(table, keys, file));
    } else if (lower_case(name.str()).starts_with("remote")) {
      return fail("{}:{}: there is no table {}; did you mean [remote]?", file, table.source().begin.line, name.str());
    }
  }
  if (!is_the_users || !tables.contains("server")) return found;
  const auto* servers = tables["server"].as_array();
  if (servers == nullptr) return fail("{}: each server starts with [[server]], in double brackets", file);
  for (const auto& table : *servers) {
    CUWELD_TRY(auto values,
               values_in(table, {"url", "user", "password", "token", "headers", "ca", "cert", "key"}, file));
    found.servers.push_back(std::move(values));
  }
  return found;
}

}  // namespace cuweld::store
