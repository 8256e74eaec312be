// A target's link: the link wrapper with the target's settings, and a second try where its errors can be repaired.
#include "flags/editing.h"
#include "link/link.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/process.h"
#include "os/terminal.h"
#include "project/legacy_call.h"
#include "project/link_failures.h"
#include "project/target_rules.h"
#include "repair/journal.h"

namespace cuweld::project {
namespace {

constexpr const char* watched_link_variable = "CUWELD_WATCHED_LINK";

link::Settings link_settings_for(const Job& target_job) {
  // A legacy target goes by what its call saw.
  Job job = target_job;
  if (auto at_call = Fields::parse(job.fields.one("legacy"), "job")) job.fields = std::move(*at_call);
  flags::Arguments named = flags::parse_nvcc(target_job.shell_words("CMAKE_CUDA_FLAGS"));
  append(named, legacy_nvcc_flags(job, target_job.configuration_suffix()));

  const Settings& settings = job.settings;
  link::Settings chosen{.nvcc = settings.toolkit.nvcc,
                        .clang = settings.clang,
                        .build_directory = settings.build_directory,
                        .separable = target_job.fields.is_on("separable")};
  for (const std::string& host :
       {settings.host_compiler, flags::last_value(named, flags::Role::host_compiler).value_or(""),
        job.fields.one("CMAKE_CUDA_HOST_COMPILER"), job.fields.one("CUDA_HOST_COMPILER")}) {
    if (chosen.host_compiler.empty() && (os::exists(host) || os::find_program(host))) chosen.host_compiler = host;
  }
  std::erase_if(named, [](const flags::Argument& flag) {
    return flag.role != flags::Role::nvlink_options && flag.role != flags::Role::resource_usage;
  });
  if (settings.clang.empty()) chosen.device_link_flags = flags::render(named);
  return chosen;
}

// The link wrapper becomes the linker, so it runs as a child here.
Result<int> link_watched(const Job& job, const Words& command, const std::vector<Fields>& unclaimed,
                         repair::Ledger& ledger) {
  const Path& build_directory = job.settings.build_directory;
  os::Command child{.words = {os::own_executable(), "layer", "link", job.path},
                    .environment = {{watched_link_variable, "1"}}};
  append(child.words, command);
  CUWELD_TRY(auto done, os::run_captured(child));
  while (done.status != 0) {
    const auto remedy = link_remedy(done.err, job.settings);
    if (!remedy || ledger.has(remedy->name) ||
        !ledger.admit({remedy->name, remedy->change, "", job.fields.one("target")})) {
      break;
    }
    CUWELD_CHECK(ledger.verdict());
    append(child.words, remedy->words);
    CUWELD_TRY(done, os::run_captured(child));
  }
  os::print(done.out);
  const auto wish = done.status == 0 ? std::nullopt : link_wish(done.err, unclaimed, job.settings);
  if (wish) CUWELD_CHECK(add_wishes(build_directory, wish->wishes));
  os::print_error(wish ? wish_notice(build_directory, wish->notice) : done.err);
  return done.status;
}

}  // namespace

Result<int> link_for_target(const Job& job, const Words& launched) {
  // A compiler cache has nothing to offer a link, and would hide the linker.
  const bool cached = !launched.empty() && Path(launched[0]).filename().native().ends_with("ccache");
  const Words command(launched.begin() + (cached ? 1 : 0), launched.end());
  const Path& build_directory = job.settings.build_directory;
  repair::Ledger ledger(job.settings.policy);
  const auto unclaimed = unclaimed_targets(job.settings);
  const bool watches = !os::variable_is_on(watched_link_variable) && (!unclaimed.empty() || may_need_repair(command));
  CUWELD_TRY(const int status, watches ? link_watched(job, command, unclaimed, ledger)
                                       : link::wrap(command, link_settings_for(job), ledger));
  os::print_error(repair::report(build_directory, ledger.made()));
  return status;
}

}  // namespace cuweld::project
