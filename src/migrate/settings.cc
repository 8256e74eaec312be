// The variables that steered the old module, other than its flags.
#include "migrate/migration.h"

namespace cuweld::migrate {
namespace {

std::string_view value_of(const Assignment& assignment) {
  return assignment.first < assignment.last ? assignment.statement->word(assignment.first) : "";
}

// The module had made these cache entries, so a later default never took effect. Under a new name it would.
void remove_defaults_without_effect(Migration& migration) {
  for (const char* variable :
       {"CUDA_NVCC_FLAGS", "CUDA_NVCC_FLAGS_DEBUG", "CUDA_NVCC_FLAGS_RELEASE", "CUDA_HOST_COMPILER",
        "CUDA_SEPARABLE_COMPILATION", "CUDA_PROPAGATE_HOST_FLAGS", "CUDA_USE_STATIC_CUDA_RUNTIME"}) {
    for (const Assignment& assignment : migration.values.assignments_to(variable)) {
      Statement& statement = *assignment.statement;
      const bool is_default = statement.command == "option" ||
                              (statement.has("CACHE") && !statement.has("FORCE") && !statement.has("INTERNAL"));
      const auto comes_first = [&](const Statement* find) { return always_reaches(*find, statement); };
      if (!is_default || std::ranges::none_of(migration.finds, comes_first)) continue;
      statement.removed = true;
      migration.note(statement, formatted("removed: this default for {} never took effect, since the old module had "
                                          "made the cache entry before",
                                          variable));
    }
  }
}

bool is_read(const Migration& migration, const std::string& variable) {
  return std::ranges::any_of(migration.values.mentions_of(variable), [&](Statement* statement) {
    const auto assignment = assignment_in(*statement);
    return !(assignment && assignment->variable == variable) && statement->command != "mark_as_advanced" &&
           statement->command != "unset";
  });
}

// A variable that the project also reads has become its own, and stays.
void remove_unless_read(const Migration& migration, const std::string& variable) {
  if (is_read(migration, variable)) return;
  for (Statement* statement : migration.values.mentions_of(variable)) {
    if (statement->command == "mark_as_advanced" && statement->arguments.size() > 1 && statement->has(variable)) {
      statement->erase(statement->position_of(variable));
    } else {
      statement->removed = true;
    }
  }
}

void rewrite_runtime(Migration& migration) {
  const std::string old_name = "CUDA_USE_STATIC_CUDA_RUNTIME";
  const auto assignments = migration.values.assignments_to(old_name);
  if (assignments.empty()) return;
  const auto is = [](bool wanted) {
    return [wanted](const Assignment& assignment) { return truth_of(value_of(assignment)) == wanted; };
  };
  const auto is_fixed = [](const Assignment& assignment) { return assignment.statement->command == "set"; };
  const bool keeps_variable = is_read(migration, old_name);
  for (const Assignment& assignment : assignments) {
    Statement& statement = *assignment.statement;
    const auto is_static = truth_of(value_of(assignment));
    // An option that the next line overrules needs no translation.
    const auto& following =
        statement.file->statements[std::min(statement.index + 1, statement.file->statements.size() - 1)];
    if (is_static && is_fixed(assignment)) {
      statement.after.push_back(formatted("set(CMAKE_CUDA_RUNTIME_LIBRARY {})", *is_static ? "Static" : "Shared"));
      statement.removed = !keeps_variable;
    } else if (&following != &statement && following.command == "set" && following.word(0) == old_name) {
      statement.removed = !keeps_variable;
    } else {
      append(statement.after, {"if(NOT " + old_name + ")", "  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)", "endif()"});
    }
  }
  const bool all_fixed = std::ranges::all_of(assignments, is_fixed);
  if (all_fixed && std::ranges::all_of(assignments, is(true))) return;
  migration.runtime =
      all_fixed && std::ranges::all_of(assignments, is(false)) && !is_conditional(*assignments[0].statement->visits[0])
          ? "CUDA::cudart"
          : "$<IF:$<STREQUAL:${CMAKE_CUDA_RUNTIME_LIBRARY},Shared>,CUDA::cudart,CUDA::cudart_static>";
}

void rewrite_host_compiler(Migration& migration) {
  for (const Assignment& assignment : migration.values.assignments_to("CUDA_HOST_COMPILER")) {
    if (!migration.is_after_find(*assignment.statement) || assignment.first == assignment.last) continue;
    assignment.statement->removed = true;
    migration.flags.host_compilers.emplace_back(assignment.statement, value_of(assignment));
  }
}

void rewrite_include_directories(Migration& migration) {
  const auto& calls = migration.flow.named("cuda_include_directories");
  if (calls.empty() || migration.flow.definitions.contains("cuda_include_directories")) return;
  migration.include_variable =
      migration.module_stays ? "CUDA_NVCC_INCLUDE_DIRS_USER" : migration.unused_name("NVCC_INCLUDE_DIRS");
  if (migration.module_stays) return;
  for (Statement* statement : calls) {
    for (size_t at = 0; at < statement->arguments.size(); ++at) {
      const std::string folder(statement->word(at));
      if (folder.empty() || folder.starts_with('$') || folder.starts_with('/') || contains(folder, ":")) continue;
      statement->replace(at, argument_text("${CMAKE_CURRENT_SOURCE_DIR}" + (folder == "." ? "" : "/" + folder)));
    }
    statement->rename("list");
    statement->insert(0, migration.include_variable);
    statement->insert(0, "APPEND");
  }
}

void note_propagation(Migration& migration) {
  for (const Assignment& assignment : migration.values.assignments_to("CUDA_PROPAGATE_HOST_FLAGS")) {
    const Token* value =
        assignment.first < assignment.last ? &assignment.statement->arguments[assignment.first] : nullptr;
    const std::string_view text =
        value != nullptr && !value->values.empty() ? value->values.back() : value_of(assignment);
    migration.propagate_sites.emplace_back(assignment.statement, truth_of(text).value_or(true));
  }
  std::ranges::sort(migration.propagate_sites,
                    [](auto& one, auto& other) { return comes_before(*one.first, *other.first); });
}

}  // namespace

void rewrite_settings(Migration& migration) {
  if (!migration.is_legacy()) return;
  if (!migration.module_stays) remove_defaults_without_effect(migration);
  rewrite_include_directories(migration);
  note_propagation(migration);
  for (const Assignment& assignment : migration.values.assignments_to("CUDA_SEPARABLE_COMPILATION")) {
    if (truth_of(value_of(assignment)) != false || assignment.statement->command == "option") {
      migration.flags.separable_sites.push_back(assignment.statement);
    }
  }
  if (migration.module_stays) return;

  rewrite_runtime(migration);
  rewrite_host_compiler(migration);
  rename_variable(migration, "CUDA_SEPARABLE_COMPILATION", "CMAKE_CUDA_SEPARABLE_COMPILATION");
  for (const Assignment& assignment : migration.values.assignments_to("CUDA_BUILD_CUBIN")) {
    if (assignment.statement->command != "set" || truth_of(value_of(assignment)) != true) continue;
    assignment.statement->after.emplace_back("add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:--resource-usage>)");
  }
  for (const char* variable :
       {"CUDA_ATTACH_VS_BUILD_RULE_TO_CUDA_FILE", "CUDA_VERBOSE_BUILD", "CUDA_BUILD_EMULATION",
        "CUDA_64_BIT_DEVICE_CODE", "CUDA_HOST_COMPILATION_CPP", "CUDA_BUILD_CUBIN", "CUDA_LINK_LIBRARIES_KEYWORD"}) {
    remove_unless_read(migration, variable);
  }
  if (std::ranges::none_of(migration.calls, [](const CompileCall& call) { return call.format != "OBJ"; })) {
    remove_unless_read(migration, "CUDA_GENERATED_OUTPUT_DIR");
  }
  for (Statement* statement : migration.values.mentions_of("CUDA_SOURCE_PROPERTY_FORMAT")) {
    const size_t at = statement->position_of("CUDA_SOURCE_PROPERTY_FORMAT");
    if (statement->word(at + 1) != "OBJ") continue;
    statement->replace(at, "LANGUAGE");
    statement->replace(at + 1, "CUDA");
  }
}

}  // namespace cuweld::migrate
