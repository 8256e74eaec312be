#include "store/settings.h"

#include <cmath>

#include "base/text.h"
#include "os/environment.h"
#include "os/files.h"

namespace cuweld::store {

Path cache_directory() {
  if (const auto chosen = os::variable("CUWELD_CACHE_DIR")) return os::absolute_path(*chosen);
  if (const auto xdg = os::variable("XDG_CACHE_HOME"); xdg && xdg->starts_with('/')) return Path(*xdg) / "cuweld";
  if (const auto home = os::variable("HOME")) return Path(*home) / ".cache/cuweld";
  return os::private_temporary_directory().value_or("/nonexistent") / "cache";
}

Result<uint64_t> size_limit() {
  const auto text = os::variable("CUWELD_CACHE_SIZE");
  if (!text) return default_size_limit;
  return parse_size(*text).map_error([](const Error& error) { return Error{"CUWELD_CACHE_SIZE: " + error.message}; });
}

Result<uint64_t> parse_size(std::string_view text) {
  const std::string lower = lower_case(trim(text));
  const size_t digits = std::min(lower.find_first_not_of("0123456789."), lower.size());
  const auto number = parse_number<double>(std::string_view(lower).substr(0, digits));
  std::string_view unit = trim(std::string_view(lower).substr(digits));
  if (unit.ends_with('b')) unit.remove_suffix(1);
  const bool binary = unit.size() == 2 && unit.ends_with('i');
  if (binary) unit.remove_suffix(1);
  const size_t power = unit.empty() ? 0 : std::string_view(" kmgt").find(unit);
  const double bytes = number.value_or(0) * std::pow(binary ? 1024 : 1000, power);
  if (!number || unit.size() > 1 || power == std::string_view::npos || bytes > 1e18) {
    return fail("{} is not a size; write one such as 500M or 20G", text);
  }
  return static_cast<uint64_t>(bytes);
}

}  // namespace cuweld::store
