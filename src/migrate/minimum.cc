// The new commands need a newer CMake, and CMake 4 refuses a project that asks for less than 3.5.
#include "migrate/migration.h"

namespace cuweld::migrate {
namespace {

constexpr toolchain::Version oldest_for_cmake_4{3, 5};
constexpr int last_removed_policy = 65;

std::optional<toolchain::Version> leading_version(std::string_view text) {
  Words parts = split(text, ".");
  parts.resize(std::min<size_t>(parts.size(), 3));
  return toolchain::parse_version(join(parts, "."));
}

// Returns the newest version whose policies the statement used to ask for, if it was raised.
std::optional<toolchain::Version> raise_version(Statement& statement, toolchain::Version wanted) {
  const std::string range(statement.word(1));
  const size_t dots = range.find("...");
  const auto low = leading_version(range.substr(0, dots));
  const auto high = dots == std::string::npos ? low : leading_version(range.substr(dots + 3));
  if (statement.word(0) != "VERSION" || !low || !high || *low >= wanted) return std::nullopt;
  Token& token = statement.arguments[1];
  token.text = replace_all(token.text, range, wanted.text() + (*high > wanted ? range.substr(dots) : ""));
  return high;
}

bool edits_msvc_runtime_flag(const Migration& migration) {
  return migration.values.is_mentioned("MD") || migration.values.is_mentioned("MT");
}

void settle_policies(Migration& migration) {
  for (Statement* policy : migration.flow.named("cmake_policy")) {
    if (policy->word(0) != "SET" || policy->word(2) != "OLD") continue;
    if (policy->word(1) == "CMP0146") policy->removed = !migration.module_stays;
    const int number = parse_number(policy->word(1).substr(std::min<size_t>(3, policy->word(1).size()))).value_or(0);
    if (number <= last_removed_policy) {
      migration.leave(*policy, formatted("CMake 4 no longer has the old behaviour of {}; see `cmake --help-policy {}`",
                                         policy->word(1), policy->word(1)));
    }
  }
}

void raise_in_project(Migration& migration, ScriptFile& top, const Region* root) {
  const auto belongs = [&](const Statement* statement) { return regions_around(*statement->visits[0]).back() == root; };
  const auto project = std::ranges::find(top.statements, "project", &Statement::command);
  bool has_minimum = false;
  bool crosses_runtime_policy = false;
  for (const char* command : {"cmake_minimum_required", "cmake_policy"}) {
    for (Statement* statement : migration.flow.named(command)) {
      if (!belongs(statement) || !statement->file->writable) continue;
      const bool is_ours = statement->file == &top || contains(lower_case(statement->file->text), "cuda");
      const auto was = raise_version(*statement, is_ours ? migration.minimum : oldest_for_cmake_4);
      if (statement->file != &top || statement->command != "cmake_minimum_required") continue;
      has_minimum = true;
      crosses_runtime_policy = crosses_runtime_policy || (was && *was < toolchain::Version{3, 15});
      if (project == top.statements.end() || project->index > statement->index || statement->block != nullptr) continue;
      project->before.push_back(formatted("cmake_minimum_required(VERSION {})", statement->word(1)));
      statement->removed = true;
    }
  }
  if (crosses_runtime_policy && edits_msvc_runtime_flag(migration) && project != top.statements.end()) {
    append(project->before, {"if(CMAKE_HOST_WIN32)", "  # The choice of MSVC's runtime stays in the flags.",
                             "  cmake_policy(SET CMP0091 OLD)", "endif()"});
  }
  if (has_minimum) return;
  Words& first_lines = top.statements[0].before;
  first_lines.insert(first_lines.begin(), formatted("cmake_minimum_required(VERSION {})", migration.minimum.text()));
}

}  // namespace

void raise_minimum(Migration& migration) {
  std::vector<Statement*> users = migration.language_users;
  append(users, migration.finds);
  for (const CompileCall& call : migration.calls) users.push_back(call.statement);
  if (users.empty()) return;
  settle_policies(migration);
  for (ScriptFile* top : migration.flow.projects) {
    if (top->statements.empty() || top->statements[0].visits.empty()) continue;
    const Visit& start = *top->statements[0].visits[0];
    const auto is_inside = [&](const Statement* user) {
      return std::ranges::any_of(user->visits,
                                 [&](const Visit* visit) { return common_region(start, *visit) != nullptr; });
    };
    if (std::ranges::any_of(users, is_inside)) raise_in_project(migration, *top, start.region);
  }
}

}  // namespace cuweld::migrate
