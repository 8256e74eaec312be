// Finds every use of the old module, and decides before any edit which of them cannot be translated.
#include <array>

#include "migrate/migration.h"

namespace cuweld::migrate {
namespace {

using CallKind = CompileCall::Kind;

bool loads_module(const Migration& migration, const Statement& statement) {
  const std::string wanted = lower_case(Path(statement.word(0)).filename().string());
  if (statement.command == "find_package") return wanted == "cuda";
  if (statement.command != "include") return false;
  const auto included = migration.flow.included.find(&statement);
  return wanted == "findcuda" || wanted == "findcuda.cmake" || contains(statement.word(0), "select_compute_arch") ||
         (included != migration.flow.included.end() && included->second->vendored);
}

bool forwards_name(const Statement& statement) {
  return statement.definition() != nullptr && (statement.word(0) == "${ARGN}" || statement.word(0) == "${ARGV}");
}

// The old commands took SHARED and its like anywhere, and CMake's own take them only before the sources.
// Returns whether the wrapper's callers were put in that order.
bool move_callers_keywords(const Migration& migration, const CompileCall& call) {
  const Statement* wrapper = call.statement->definition();
  const std::string_view rest = call.statement->word(call.first_source);
  if (wrapper == nullptr || (rest != "${ARGN}" && rest != "${ARGV}")) return false;
  const size_t first = (rest == "${ARGN}" ? wrapper->arguments.size() - 1 : 0) + (call.first_source == 0 ? 1 : 0);
  bool moved = false;
  for (Statement* caller : migration.flow.named(lower_case(wrapper->word(0)))) {
    for (size_t next = first, at = first; at < caller->arguments.size(); ++at) {
      const std::string keyword(caller->word(at));
      if (!is_target_keyword(keyword) || at == next++) continue;
      caller->erase(at);
      caller->insert(next - 1, keyword);
      moved = true;
    }
  }
  return moved;
}

std::optional<CompileCall> compile_call_in(Statement& statement) {
  const std::string& command = statement.command;
  if (command == "cuda_add_library" || command == "cuda_add_executable") {
    // A wrapper may hand on all of its arguments, the target's name among them.
    const size_t first_source = forwards_name(statement) ? 0 : 1;
    return CompileCall{&statement, command == "cuda_add_library" ? CallKind::library : CallKind::executable, "OBJ",
                       first_source};
  }
  if (command == "cuda_compile") return CompileCall{&statement, CallKind::objects};
  if (has_element(Words{"cuda_compile_ptx", "cuda_compile_cubin", "cuda_compile_fatbin"}, command)) {
    return CompileCall{&statement, CallKind::images, upper_case(command.substr(command.rfind('_') + 1))};
  }
  if (command != "cuda_wrap_srcs") return std::nullopt;
  const std::string format(statement.word(1));
  return CompileCall{&statement, format == "OBJ" ? CallKind::wrapped : CallKind::images, format, 3};
}

void classify_sources(const Migration& migration, CompileCall& call) {
  Statement& statement = *call.statement;
  const Origins origins = migration.values.origins_of(statement, call.first_source, call.options_position());
  const Words words = origins.words();
  for (const std::string& word : words) {
    if (is_cuda_source(word)) call.source_names.push_back(Path(word).filename());
  }
  call.hides_options = has_element(words, "OPTIONS");
  const bool is_open = !origins.unknown.empty() && !statement.ran;
  call.may_have_cuda =
      !call.source_names.empty() || is_open || migration.values.is_mentioned("CUDA_SOURCE_PROPERTY_FORMAT");
  call.only_cuda = true;
  for (size_t at = call.first_source; at < call.options_position(); ++at) {
    const Token& token = statement.arguments[at];
    // A variable counts only by what it held in every run.
    const auto always = [&](const auto& test) {
      return token.values.empty() ? test(token.inner())
                                  : std::ranges::all_of(token.values, [&](const std::string& list) {
                                      return std::ranges::any_of(split(list, ";"), test);
                                    });
    };
    call.has_cuda = call.has_cuda || always(is_cuda_source);
    call.has_cxx = call.has_cxx || always(is_cxx_source);
    call.only_cuda = call.only_cuda && (is_cuda_source(token.inner()) || is_target_keyword(token.inner()));
  }
  if (call.kind != CallKind::objects && call.kind != CallKind::images)
    call.target_names = migration.names_of(statement, 0);
}

Statement* creator_for(const Migration& migration, const Statement& wrap) {
  const std::string objects = formatted("${{{}}}", wrap.word(2));
  for (Statement* statement : migration.flow.statements) {
    if (makes_target(*statement) && statement->file == wrap.file && statement->definition() == wrap.definition() &&
        (statement->word(0) == wrap.word(0) || statement->has(objects))) {
      return statement;
    }
  }
  return nullptr;
}

std::string obstacle_to(const Migration& migration, const CompileCall& call) {
  Statement& statement = *call.statement;
  if (!statement.file->writable) return "it lies outside the source folder";
  if (statement.arguments.size() < call.first_source) return "its arguments come from one variable";
  if (!has_element(Words{"OBJ", "PTX", "CUBIN", "FATBIN"}, call.format)) return "its output format is computed";
  const bool makes_own_target = call.kind <= CallKind::executable;
  if (!makes_own_target && forwards_name(statement)) return "its arguments come from one variable";
  const bool checks_order = makes_own_target && !move_callers_keywords(migration, call);
  for (size_t at = call.first_source; checks_order && at < call.options_position(); ++at) {
    for (const std::string& value : statement.arguments[at].values) {
      const Words list = split(at == 0 ? value.substr(std::min(value.find(';'), value.size())) : value, ";");
      const auto sources = std::ranges::find_if_not(list, is_target_keyword);
      const auto keyword = std::find_if(sources, list.end(), is_target_keyword);
      if (keyword != list.end()) return formatted("{} comes after the sources, inside a variable", *keyword);
    }
  }
  const Words words = migration.values.origins_of(statement, call.first_source, call.options_position()).words();
  if (call.hides_options && (has_element(words, "DEBUG") || has_element(words, "RELEASE"))) {
    return "its OPTIONS for single configurations come inside a variable";
  }
  for (const Statement* property : migration.values.mentions_of("CUDA_SOURCE_PROPERTY_FORMAT")) {
    if (property->word(property->position_of("CUDA_SOURCE_PROPERTY_FORMAT") + 1) != "OBJ" &&
        may_reach(*property, statement)) {
      return formatted("line {} gives single sources another output format", property->line);
    }
  }
  return {};
}

bool is_plain_helper(std::string_view command) {
  return has_element(
      Words{"cuda_add_cufft_to_target", "cuda_add_cublas_to_target", "cuda_include_directories",
            "cuda_build_clean_target", "cuda_compute_separable_compilation_object_file_name",
            "cuda_link_separable_compilation_objects", "cuda_select_nvcc_arch_flags", "cuda_detect_installed_gpus",
            "find_cuda_helper_libs", "cuda_find_library_local_first", "find_library_local_first",
            "cuda_find_library_local_first_with_path_ext", "cuda_find_host_program", "cuda_add_cuda_include_once"},
      command);
}

std::map<std::string, Path> commands_of_copies(const Tree& tree) {
  std::map<std::string, Path> defined;
  for (const ScriptFile& file : tree.scripts) {
    for (const Statement& statement : file.statements) {
      const bool defines = statement.command == "macro" || statement.command == "function";
      if (file.vendored && defines) defined.emplace(lower_case(statement.word(0)), file.name);
    }
  }
  return defined;
}

void leave_call(Migration& migration, const Statement& statement, std::string_view reason) {
  const bool needed = statement.ran || !migration.tree.trace.complete;
  migration.module_stays = migration.module_stays || needed;
  migration.leave(statement,
                  formatted("{}: {}{}", statement.name, reason,
                            needed ? "" : "; it does not run in this configuration, so the old module goes"));
}

// What every target links stands under the empty name.
void survey_links(Migration& migration) {
  for (Statement* link : migration.flow.named("target_link_libraries")) {
    const Words linked = migration.values.origins_of(*link, 1, link->arguments.size()).words();
    const Words names = migration.names_of(*link, 0);
    for (const std::string& target : std::set(names.begin(), names.end())) {
      append(migration.links[target], linked);
      migration.link_calls[target].push_back(link);
    }
  }
  for (Statement* alias : migration.flow.named("add_library")) {
    if (alias->word(1) == "ALIAS") append(migration.links[std::string(alias->word(0))], migration.names_of(*alias, 2));
  }
  for (Statement* link : migration.flow.named("link_libraries")) {
    append(migration.links[""], migration.values.origins_of(*link, 0, link->arguments.size()).words());
  }
}

// In a project that has the language, the old flags were meant for these targets. In one that has not, they need it.
void survey_plain_targets(Migration& migration) {
  const auto names_language = [](const Statement* statement) { return statement->has("CUDA"); };
  const bool has_language = std::ranges::any_of(migration.flow.named("project"), names_language) ||
                            std::ranges::any_of(migration.flow.named("enable_language"), names_language);
  const bool takes_old_flags =
      has_language && !migration.module_stays && !migration.finds.empty() &&
      std::ranges::none_of(migration.values.mentions_of("CUDA_NVCC_FLAGS"), [](const Statement* statement) {
        return contains(statement->command, "compile_options") || statement->has("CMAKE_CUDA_FLAGS");
      });
  for (Statement* statement : migration.flow.statements) {
    if (!makes_target(*statement)) continue;
    CompileCall call{statement, CallKind::native};
    classify_sources(migration, call);
    if (call.source_names.empty()) continue;
    if (takes_old_flags) migration.calls.push_back(call);
    if (!has_language) migration.unclaimed.push_back(statement);
  }
  // Unless the project has some other way to deal with them.
  const auto is_mentioned = [&](const char* word) { return migration.values.is_mentioned(word); };
  if (migration.is_legacy() ||
      std::ranges::any_of(std::array{"HEADER_FILE_ONLY", "LANGUAGE", "nvcc", "HIP"}, is_mentioned))
    return;
  for (Statement* statement : migration.unclaimed) {
    if (statement->ran || !is_conditional(*statement->visits[0])) migration.language_users.push_back(statement);
  }
}

}  // namespace

void survey(Migration& migration) {
  const auto vendored = commands_of_copies(migration.tree);
  const Words internals = {"cuda_get_sources_and_options",   "cuda_parse_nvcc_options",
                           "cuda_build_shared_library",      "cuda_compute_build_path",
                           "cuda_include_nvcc_dependencies", "cuda_compile_base"};
  for (Statement* statement : migration.flow.statements) {
    if (migration.flow.definitions.contains(statement->command)) continue;
    if (loads_module(migration, *statement)) {
      migration.finds.push_back(statement);
      if (!statement->file->writable) migration.module_stays = true;
    } else if (auto call = compile_call_in(*statement)) {
      classify_sources(migration, *call);
      if (call->kind == CallKind::wrapped) call->creator = creator_for(migration, *statement);
      if (const std::string obstacle = obstacle_to(migration, *call); !obstacle.empty()) {
        leave_call(migration, *statement, obstacle);
      } else {
        migration.calls.push_back(std::move(*call));
      }
    } else if (has_element(internals, statement->command)) {
      leave_call(migration, *statement, "it is private to the old module, and CMake has nothing like it");
    } else if (vendored.contains(statement->command) && !is_plain_helper(statement->command)) {
      leave_call(migration, *statement, formatted("only {} defines it", vendored.at(statement->command)));
      migration.keeps_copy = true;
    }
  }
  for (const Statement* statement : migration.values.mentions_of("CUDA_NVCC_FLAGS")) {
    if (!statement->file->writable) migration.module_stays = true;
  }
  survey_plain_targets(migration);
  survey_links(migration);
}

}  // namespace cuweld::migrate
