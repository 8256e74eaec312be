#include "run/host_probe.h"

#include "base/quoting.h"
#include "os/environment.h"
#include "os/files.h"
#include "run/scripts.h"

namespace cuweld::run {

std::optional<std::string> locate(const std::string& program, const os::EnvironmentChanges& environment) {
  const auto path = environment.find("PATH");
  if (contains(program, "/") || path == environment.end()) return os::find_program(program);
  for (const auto& folder : split(path->second.value_or(""), ":")) {
    if (os::is_executable(Path(folder) / program)) return Path(folder) / program;
  }
  return std::nullopt;
}

HostProbe read_verbose_output(std::string_view text) {
  constexpr std::string_view missing_folder = "ignoring nonexistent directory \"";
  HostProbe probe;
  Words missing;
  bool in_list = false;
  const auto add_once = [](Words& words, std::string_view word) {
    if (!has_element(words, word)) words.emplace_back(word);
  };
  for (const std::string_view line : lines_of(text)) {
    if (line.starts_with(missing_folder)) {
      add_once(missing, line.substr(missing_folder.size(), line.size() - missing_folder.size() - 1));
    } else if (line.ends_with("search starts here:") || line == "End of search list.") {
      in_list = line.starts_with('#');
    } else if (in_list) {
      add_once(probe.search_path, line.substr(line.starts_with(' ') ? 1 : 0));
    } else if (line.starts_with(' ') && (contains(line, "cc1plus ") || contains(line, " -cc1 "))) {
      const Words words = split_shell_words(line).value_or(Words{});
      if (words.empty()) continue;
      add_once(probe.programs, words[0]);
      probe.inner_flags.insert(probe.inner_flags.end(), words.begin() + 1, words.end());
    }
  }
  // Their places in the order are not printed, so they count as first.
  probe.search_path.insert(probe.search_path.begin(), missing.begin(), missing.end());
  return probe;
}

std::optional<HostProbe> probe_host_compiler(const os::Command& preprocess, const std::string& source) {
  os::Command command = preprocess;
  command.words = {preprocess.words[0], "-v"};
  for (size_t i = 1; i < preprocess.words.size(); ++i) {
    const std::string& word = preprocess.words[i];
    if (word == "-o" || word == "-include" || word == "-imacros" || word == "-D" || word == "-U") {
      ++i;
    } else if (!starts_with_any(word, {"-D", "-U"})) {
      command.words.push_back(word == source ? "/dev/null" : word);
    }
  }
  command.environment["LC_ALL"] = "C";
  const auto verbose = os::run_captured(command);
  command.words = {preprocess.words[0], "-print-prog-name=as"};
  const auto assembler = os::run_captured(command);
  if (!verbose || verbose->status != 0 || !assembler) return std::nullopt;
  HostProbe probe = read_verbose_output(verbose->err);
  if (probe.programs.empty() || probe.search_path.empty()) return std::nullopt;
  probe.programs.push_back(preprocess.words[0]);
  if (const auto found = locate(std::string(trim(assembler->out)), command.environment))
    probe.programs.push_back(*found);
  probe.is_script = is_script(preprocess.words[0]);
  return probe;
}

bool require_programs(Conditions& conditions, const Words& programs, const Context& context, const Path& nvcc_folder) {
  const Words own_tools{"nvcc", "nvcc.profile", "cudafe++", "cicc", "ptxas", "fatbinary", "nvlink"};
  const auto search_path = os::search_path();
  for (const auto& program : programs) {
    if (!conditions.require_file(context, program)) return false;
    const Path path = program;
    if (path.parent_path() == nvcc_folder && has_element(own_tools, path.filename())) continue;
    const auto holds_it = [&](const Path& folder) { return folder / path.filename() == path; };
    if (std::ranges::any_of(search_path, holds_it)) conditions.require_fact(context, fact::program(path.filename()));
  }
  return true;
}

bool search_path_is_portable(const Words& search_path, const Context& context) {
  return std::ranges::all_of(search_path, [&](const std::string& folder) {
    const auto names_it = [&](const plan::Call::Word& word) {
      return word.is_path && (word.text == folder || word.text == folder + '/');
    };
    return context.roots.portable_path(folder) == folder || std::ranges::any_of(context.call.words, names_it);
  });
}

}  // namespace cuweld::run
