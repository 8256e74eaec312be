#include "link/link.h"

#include "link/archiving.h"
#include "link/host_link.h"
#include "link/nvcc_link.h"
#include "link/session.h"

namespace cuweld::link {

Result<int> wrap(const Words& command, const Settings& settings, repair::Ledger& ledger) {
  if (const auto archiving = read_archiving(command)) return write_archive(command, *archiving, settings, ledger);
  const std::string program = Path(command.front()).filename();
  if (program == "cmake" || contains(program, "ranlib")) return run_unchanged(command, ledger);

  auto line = read_link_line(command);
  const Words no_final_link{"-c", "-dc", "-r", "-Wl,-r", "-lib", "--lib"};
  if (!line || std::ranges::any_of(no_final_link, [&](const auto& option) { return line->has(option); })) {
    return run_unchanged(command, ledger);
  }
  if (!any_has_device_code(line->inputs)) return run_unchanged(command, ledger);

  Inputs inputs = read_inputs(line->inputs);
  Session session(settings, ledger, command, std::move(*line), std::move(inputs));
  return is_device_linked_by_nvcc(session.line) ? link_by_nvcc(session) : link_on_host(session);
}

}  // namespace cuweld::link
