#include "repair/journal.h"

#include "base/digest.h"
#include "os/build_tool.h"
#include "os/environment.h"
#include "os/files.h"

namespace cuweld::repair {
namespace {

Path journal_path(const Path& build_directory) { return build_directory / "cuweld/repairs"; }

// Creating a folder succeeds for one of the processes that try at once.
bool is_first_to_tell(const Path& folder, const Repair& repair) {
  std::error_code error;
  return std::filesystem::create_directory(folder / digest_of(repair.name + repair.change).hex(), error) || error;
}

}  // namespace

bool is_under_driver(const Path& build_directory) {
  const auto driven = os::variable(driver_variable);
  return driven && os::real_path(*driven) == os::real_path(build_directory);
}

std::string report(const Path& build_directory, const std::vector<Repair>& repairs) {
  if (repairs.empty()) return {};
  if (is_under_driver(build_directory)) {
    Fields fields;
    add_repairs(fields, repairs);
    if (os::append_to_file(journal_path(build_directory), fields.render("repairs"))) return {};
  }
  std::vector<Repair> news = repairs;
  if (const std::string run = os::build_tool_identity(); !run.empty()) {
    const Path told = build_directory / "cuweld/told";
    for (const auto& folder : os::list_directory(told)) {
      if (folder.filename() != run) os::remove(folder);
    }
    if (os::make_directories(told / run)) {
      std::erase_if(news, [&](const Repair& repair) { return !is_first_to_tell(told / run, repair); });
    }
  }
  return describe(news, "repaired  ");
}

std::vector<Repair> read_journal(const Path& build_directory) {
  const auto text = os::read_file(journal_path(build_directory));
  return repairs_in(Fields::parse(text.value_or(""), "repairs").value_or(Fields{}));
}

void clear_journal(const Path& build_directory) { os::remove(journal_path(build_directory)); }

std::vector<Repair> repairs_in(const Fields& fields) {
  std::vector<Repair> repairs;
  for (const auto& group : fields.groups("repair")) {
    repairs.push_back({group.one("repair"), group.one("change"), group.one("origin"), group.one("subject")});
  }
  return repairs;
}

void add_repairs(Fields& fields, const std::vector<Repair>& repairs) {
  for (const auto& repair : repairs) {
    fields.add("repair", repair.name);
    fields.add("change", repair.change);
    fields.add("origin", repair.origin);
    fields.add("subject", repair.subject);
  }
}

}  // namespace cuweld::repair
