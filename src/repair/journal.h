// Gets each repair to the user once in a build, although many processes make it.
#pragma once

#include <string>
#include <vector>

#include "base/fields.h"
#include "repair/ledger.h"

namespace cuweld::repair {

// `cuweld build` sets it to the build folder, for all that it starts.
constexpr const char* driver_variable = "CUWELD_DRIVER";

// Under `cuweld build`, notes the repairs for its summary and returns nothing. Otherwise returns the text to print:
// the repairs that this run of make or ninja has not told yet.
std::string report(const Path& build_directory, const std::vector<Repair>& repairs);
bool is_under_driver(const Path& build_directory);

std::vector<Repair> read_journal(const Path& build_directory);
void clear_journal(const Path& build_directory);
// Each field "repair" with the "change", "origin" and "subject" that follow it.
std::vector<Repair> repairs_in(const Fields& fields);
void add_repairs(Fields& fields, const std::vector<Repair>& repairs);

}  // namespace cuweld::repair
