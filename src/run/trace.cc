#include "run/trace.h"

#include <nlohmann/json.hpp>

namespace cuweld::run {

// Each compile is a process: its whole span on the first track, and its steps on as few more as they need.
std::string render_trace(const std::vector<CompileRecord>& records, const Path& source_directory) {
  int64_t origin_ns = INT64_MAX;
  for (const auto& record : records) origin_ns = std::min(origin_ns, record.started_ns);
  auto events = nlohmann::json::array();
  int process = 0;
  const auto add_span = [&](const std::string& name, size_t track, int64_t started_ns, int64_t duration_ns,
                            nlohmann::json details) {
    events.push_back({{"name", name},
                      {"ph", "X"},
                      {"pid", process},
                      {"tid", track},
                      {"ts", (started_ns - origin_ns) / 1000},
                      {"dur", duration_ns / 1000},
                      {"args", std::move(details)}});
  };
  for (const auto& record : records) {
    const std::string name =
        record.source.empty() ? record.output.filename() : record.source.lexically_proximate(source_directory);
    events.push_back({{"name", "process_name"}, {"ph", "M"}, {"pid", ++process}, {"args", {{"name", name}}}});
    add_span(name, 0, record.started_ns, record.duration_ns,
             {{"output", record.output}, {"from the cache", record.reuse == Reuse::whole}, {"status", record.status}});
    auto steps = record.steps;
    std::ranges::sort(steps, {}, &StepRecord::started_ns);
    std::vector<int64_t> track_ends;
    for (const auto& step : steps) {
      const size_t track =
          std::ranges::find_if(track_ends, [&](int64_t end) { return end <= step.started_ns; }) - track_ends.begin();
      track_ends.resize(std::max(track_ends.size(), track + 1));
      track_ends[track] = step.started_ns + step.duration_ns;
      add_span(step.name, track + 1, step.started_ns, step.duration_ns,
               {{"from the cache", step.reused}, {"peak memory", step.peak_memory}});
    }
  }
  const nlohmann::json trace{{"version", 1}, {"displayTimeUnit", "ms"}, {"traceEvents", events}};
  return trace.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace cuweld::run
