// One wrapped command that has device code: its inputs, and the toolkit and scratch folder once they are needed.
#pragma once

#include <optional>

#include "link/inputs.h"
#include "link/link.h"
#include "os/files.h"
#include "toolchain/toolkit.h"

namespace cuweld::link {

// Becomes the command, unless there are repairs to report afterwards.
Result<int> run_unchanged(const Words& command, const repair::Ledger& ledger);

class Session {
 public:
  Session(const Settings& given_settings, repair::Ledger& given_ledger, Words given_command, LinkLine given_line,
          Inputs given_inputs)
      : settings(given_settings),
        ledger(given_ledger),
        command(std::move(given_command)),
        line(std::move(given_line)),
        inputs(std::move(given_inputs)) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  Result<const toolchain::Toolkit*> toolkit();
  // A path in a folder beside the output, which is the same in every run, so that the device link can be cached.
  Result<Path> scratch_path(std::string_view name);
  Result<Path> write_scratch(std::string_view name, std::string_view data);
  // A file that holds just this object, under a name that nvcc takes.
  Result<Path> file_of(size_t object);
  // A copy of an input archive without those of its objects, and with any compiled ones in their new form.
  Result<Path> archive_without(size_t input, const std::vector<size_t>& objects);
  // Runs the command with these edits, through a response file if it came with one. Without edits or scratch files,
  // it does as run_unchanged, unless the caller `needs_control` afterwards.
  Result<int> run(const LineEdits& edits = {}, bool needs_control = false);

  const Settings& settings;
  repair::Ledger& ledger;
  const Words command;
  const LinkLine line;
  Inputs inputs;

 private:
  std::optional<toolchain::Toolkit> toolkit_;
  std::optional<os::InterruptScope> interrupts_;
  Path scratch_;
};

}  // namespace cuweld::link
