// The --json output of `cuweld explain` and `cuweld doctor`. Later releases only add fields.
#pragma once

#include <string>
#include <vector>

#include "diagnose/doctor.h"
#include "diagnose/inquiry.h"
#include "diagnose/verdict.h"

namespace cuweld::diagnose {

std::string as_json(const std::vector<Explanation>& explanations);
std::string as_json(const Findings& findings, const Machine& machine);
std::string as_json(const Path& file, const std::vector<Module>& modules, const std::vector<Verdict>& verdicts);

}  // namespace cuweld::diagnose
