#include "plan/dry_run.h"

#include "base/quoting.h"

namespace cuweld::plan {
namespace {

constexpr std::string_view line_prefix = "#$ ";
constexpr std::string_view dependency_filter = "-- Filter Dependencies -- > ";

// nvcc gives each line to a shell, which would expand these.
bool needs_a_shell(std::string_view line) {
  char quote = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (c == '\\' && quote != '\'') {
      ++i;
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : char{0};
    } else if (quote != '\'' && contains(quote == 0 ? "$`*?[{~;&|<>()#" : "$`", {&c, 1})) {
      return true;
    }
  }
  return false;
}

// Under --threads, nvcc collects each step's output in files.
std::string_view without_redirections(std::string_view line) {
  return line.ends_with("_stderr") ? line.substr(0, line.rfind(" > ")) : line;
}

Planned<Words> read_command(std::string_view line, const std::map<std::string, std::string>& environment) {
  constexpr std::string_view cicc_by_variable = "\"$CICC_PATH/cicc\"";
  Words words;
  if (line.starts_with(cicc_by_variable) && environment.contains("CICC_PATH")) {
    words.push_back(environment.at("CICC_PATH") + "/cicc");
    line.remove_prefix(cicc_by_variable.size());
  }
  const auto rest = split_shell_words(line);
  if (!rest || needs_a_shell(line)) return bypass::needs_shell;
  append(words, *rest);
  if (words.empty()) return bypass::unknown_plan;
  return words;
}

}  // namespace

Words dry_run_words() { return {"--dryrun", "--keep", "--keep-dir", std::string(scratch_mark)}; }

Planned<DryRun> parse_dry_run(std::string_view text) {
  DryRun dry_run;
  for (std::string_view line : lines_of(text)) {
    if (!line.starts_with(line_prefix)) {
      // Among the commands, such a line is the rest of a word with a line break in it.
      if (!dry_run.commands.empty()) return bypass::unknown_plan;
      dry_run.diagnostics.append(line) += '\n';
      continue;
    }
    line.remove_prefix(line_prefix.size());
    const size_t name_size = std::ranges::find_if_not(line, is_identifier_char) - line.begin();
    if (name_size > 0 && line.substr(name_size).starts_with('=')) {
      if (!dry_run.commands.empty()) return bypass::unknown_plan;
      dry_run.environment[std::string(line.substr(0, name_size))] = line.substr(name_size + 1);
    } else if (line.starts_with(dependency_filter)) {
      dry_run.dependency_file = trim(without_redirections(line).substr(dependency_filter.size()));
    } else if (!line.starts_with("rm ")) {
      CUWELD_TRY(Words words, read_command(without_redirections(line), dry_run.environment));
      dry_run.commands.push_back(std::move(words));
    }
  }
  return dry_run;
}

}  // namespace cuweld::plan
