#include "run/record.h"

#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "os/files.h"

namespace cuweld::run {

NLOHMANN_JSON_SERIALIZE_ENUM(Reuse, {{Reuse::bypassed, "bypassed"},
                                     {Reuse::whole, "whole"},
                                     {Reuse::some_steps, "some-steps"},
                                     {Reuse::nothing, "nothing"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StepRecord, name, started_ns, duration_ns, peak_memory, reused)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompileRecord, source, output, directory, command, status, reuse, bypass,
                                   ptxas_report, started_ns, duration_ns, steps)

namespace {

constexpr int record_version = 1;

Path records_folder(const Path& build_directory) { return build_directory / "cuweld/compiles"; }

}  // namespace

void write_record(const Path& build_directory, const CompileRecord& record) {
  nlohmann::json json = record;
  json["version"] = record_version;
  const Path file = records_folder(build_directory) / (digest_of(record.output.native()).hex().substr(0, 24) + ".json");
  std::ignore = os::write_if_changed(file, json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

std::vector<CompileRecord> read_records(const Path& build_directory, int64_t since_ns) {
  // File times come from a coarser clock than now_ns().
  constexpr int64_t file_clock_slack_ns = 2'000'000'000;
  std::vector<CompileRecord> records;
  for (const auto& file : os::list_directory(records_folder(build_directory))) {
    if (os::status_of(file).value_or(os::FileStatus{}).modified_ns < since_ns - file_clock_slack_ns) continue;
    try {
      const auto json = nlohmann::json::parse(os::read_file(file).value_or(""));
      if (json.at("version") == record_version && json.at("started_ns") >= since_ns) records.push_back(json);
    } catch (const nlohmann::json::exception&) {
      continue;  // A damaged record only leaves a gap in a report.
    }
  }
  std::ranges::sort(records, {}, [](const CompileRecord& record) { return record.output.native(); });
  return records;
}

}  // namespace cuweld::run
