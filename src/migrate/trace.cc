#include "migrate/trace.h"

#include <nlohmann/json.hpp>

#include "os/files.h"

namespace cuweld::migrate {

void read_trace(std::string_view json_lines, Trace& trace) {
  constexpr size_t runs_kept = 64;
  std::map<std::string, Path> real_paths;
  for (const std::string_view line : lines_of(json_lines)) {
    const std::string_view place = line.substr(std::min(line.rfind("\"file\":\""), line.size()));
    if (place.empty() || (contains(place, "/share/cmake") && contains(place, "/Modules/"))) continue;
    const auto event = nlohmann::json::parse(line, nullptr, false);
    if (!event.is_object()) continue;
    const auto [known, fresh] = real_paths.try_emplace(event.value("file", ""));
    if (fresh) known->second = os::real_path(known->first);
    auto& runs = trace.runs[known->second][event.value("line", 0)];
    Words arguments = event.value("args", Words{});
    if (runs.size() < runs_kept && !has_element(runs, arguments)) runs.push_back(std::move(arguments));
  }
}

}  // namespace cuweld::migrate
