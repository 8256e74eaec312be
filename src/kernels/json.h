// Kernels as JSON: the report, the baseline, the survey of a build folder, and the data of the page.
#pragma once

#include <string>

#include "kernels/report.h"
#include "kernels/survey.h"

namespace cuweld::kernels {

std::string json_text(const Report& report);
// What the page needs beside the report: occupancy curves and the timeline.
std::string page_json_text(const Report& report);

constexpr uint64_t baseline_file_limit = uint64_t{512} << 20U;
// One sorted line for each kernel, without what differs between checkouts.
std::string baseline_text(const Kernels& kernels);
// Takes a JSON report as well.
Result<Kernels> parse_baseline(std::string_view text);
Result<Kernels> read_baseline(const Path& file);

std::string survey_text(const Survey& survey);
Result<Survey> parse_survey(std::string_view text);

}  // namespace cuweld::kernels
