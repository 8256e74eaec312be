// A target's link: the link wrapper with the target's settings, and a second look at .cu files that were left out.
#include "flags/editing.h"
#include "link/link.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/process.h"
#include "os/terminal.h"
#include "project/legacy_call.h"
#include "project/target_rules.h"
#include "project/wishes.h"
#include "repair/journal.h"
#include "repair/remedy.h"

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

// "run" of "undefined reference to `ns::run<int>(int)'".
Words missing_names_in(std::string_view output) {
  Words names;
  for (const auto line : lines_of(output)) {
    for (const std::string_view marker : {"undefined reference to ", "undefined symbol: "}) {
      const size_t at = line.find(marker);
      if (at == std::string_view::npos) continue;
      const std::string_view symbol = line.substr(at + marker.size());
      const Words parts = split(symbol.substr(0, symbol.find_first_of("(<[")), " `':*&~");
      if (!parts.empty() && !has_element(names, parts.back())) names.push_back(parts.back());
    }
  }
  return names;
}

// Those with a .cu file that mentions a missing name.
Words targets_to_claim(const std::vector<Fields>& candidates, const Words& missing, const Settings& settings) {
  Words targets;
  for (const auto& candidate : candidates) {
    const auto mentions_missing = [&](const std::string& source) {
      const std::string text = os::read_file(source).value_or("");
      const repair::Failure as_text{text, settings.toolkit};
      return std::ranges::any_of(missing, [&](const std::string& name) { return as_text.names(name); });
    };
    if (std::ranges::any_of(split(candidate.one("sources"), ";"), mentions_missing))
      targets.push_back(candidate.one("target"));
  }
  return targets;
}

// The link wrapper becomes the linker, so it runs as a child here.
Result<int> link_watched(const Job& job, const Words& command, const std::vector<Fields>& candidates) {
  Words words{os::own_executable(), "layer", "link", job.path};
  append(words, command);
  CUWELD_TRY(const auto done, os::run_captured({.words = words, .environment = {{watched_link_variable, "1"}}}));
  const Words targets = targets_to_claim(candidates, missing_names_in(done.status == 0 ? "" : done.err), job.settings);
  os::print(done.out);
  if (targets.empty()) {
    os::print_error(done.err);
  } else {
    CUWELD_CHECK(add_wishes(job.settings.build_directory, {.claimed_targets = targets}));
    os::print_error(
        wish_notice(job.settings.build_directory, "the link needs the .cu files of " + join(targets, ", ")));
  }
  return done.status;
}

}  // namespace

Result<int> link_for_target(const Job& job, const Words& launched) {
  // A compiler cache has nothing to offer a link, and would hide the linker.
  const bool cached = !launched.empty() && Path(launched[0]).filename().native().ends_with("ccache");
  const Words command(launched.begin() + (cached ? 1 : 0), launched.end());
  const Path& build_directory = job.settings.build_directory;
  repair::Ledger ledger(job.settings.policy);
  if (ledger.allows("cu-without-language") && !os::variable_is_on(watched_link_variable)) {
    const auto candidates =
        read_fields(state_folder(build_directory) / "unclaimed", "unclaimed").value_or(Fields{}).groups("target");
    if (!candidates.empty()) return link_watched(job, command, candidates);
  }
  CUWELD_TRY(const int status, link::wrap(command, link_settings_for(job), ledger));
  os::print_error(repair::report(build_directory, ledger.made()));
  return status;
}

}  // namespace cuweld::project
