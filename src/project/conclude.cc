#include "project/conclude.h"

#include "os/files.h"
#include "os/terminal.h"
#include "repair/journal.h"

namespace cuweld::project {

Result<int> conclude(const Settings& settings, const repair::Ledger& ledger, CommandNote note,
                     const run::Outcome& outcome) {
  const Result<> verdict = ledger.verdict();
  note.status = verdict ? outcome.status : 1;
  note.directory = os::current_directory();
  note.repairs = ledger.made();
  if (!note.source.empty() && !note.output.empty()) write_command(settings.build_directory, note);
  if (!verdict) {
    if (os::is_file(note.output)) os::remove(note.output);
    return tl::unexpected(verdict.error());
  }
  os::print(outcome.out);
  os::print_error(outcome.err + repair::report(settings.build_directory, ledger.made()));
  return outcome.status;
}

}  // namespace cuweld::project
