#include "diagnose/doctor.h"

#include <array>

#include "os/terminal.h"

namespace cuweld::diagnose {

Machine survey_machine(const std::string& toolkit) {
  Machine machine{.choice = toolchain::choose_toolkit({}, toolkit), .driver = toolchain::find_driver()};
  machine.host =
      machine.choice ? toolchain::choose_host_compiler(machine.choice->toolkit) : fail("there is no toolkit");
  machine.gpus = toolchain::find_gpus(machine.toolkit());
  return machine;
}

std::vector<Check> standard_checks() {
  return {{"driver", check_driver},       {"gpu", check_gpus},
          {"toolkit", check_toolkit},     {"host-compiler", check_host_compiler},
          {"c-library", check_c_library}, {"cmake", check_cmake},
          {"cache", check_cache},         {"kernel", check_kernel}};
}

Findings run_checks(const std::vector<Check>& checks, const Machine& machine) {
  Findings all;
  for (const auto& check : checks) {
    for (auto& finding : check.run(machine)) {
      finding.check = check.name;
      all.push_back(std::move(finding));
    }
  }
  return all;
}

std::string_view name_of(Finding::Level level) {
  return std::array{"ok", "note", "warning", "problem"}[static_cast<size_t>(level)];
}

std::string as_text(const Findings& findings) {
  constexpr std::array styles{os::Style::green, os::Style::cyan, os::Style::yellow, os::Style::red};
  std::string text;
  for (const auto& finding : findings) {
    const std::string level = formatted("{:8}", name_of(finding.level));
    text += formatted("{} {:14} {}\n", os::styled(level, styles[static_cast<size_t>(finding.level)]), finding.check,
                      finding.text);
    if (!finding.fix.empty()) text += formatted("{:24}fix: {}\n", "", finding.fix);
  }
  const auto problems = static_cast<size_t>(std::ranges::count(findings, Finding::Level::problem, &Finding::level));
  return text + (problems == 0 ? "\nNo problem was found.\n" : formatted("\n{}.\n", counted(problems, "problem")));
}

}  // namespace cuweld::diagnose
