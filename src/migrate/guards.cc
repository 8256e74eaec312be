// The old module ignored compile options. CMake gives them to every language, so they have to be kept from nvcc.
#include "migrate/flag_words.h"
#include "migrate/migration.h"

namespace cuweld::migrate {
namespace {

std::string not_for_cuda(std::string_view list) { return formatted("\"$<$<NOT:$<COMPILE_LANGUAGE:CUDA>>:{}>\"", list); }

// What the argument would be inside quotes.
std::string quotable(const Token& token) {
  if (token.kind == Token::Kind::quoted) return std::string(token.inner());
  if (token.kind == Token::Kind::bracket) return replace_all(replace_all(token.inner(), "\\", "\\\\"), "\"", "\\\"");
  return replace_all(replace_all(token.text, "\\\"", "\""), "\"", "\\\"");
}

bool picks_language(const Migration& migration, Statement& statement, size_t position) {
  const auto picks = [](const std::string& word) { return contains(word, "COMPILE_LANG"); };
  return std::ranges::any_of(migration.values.origins_of({&statement, position}).words(), picks);
}

void guard_range(const Migration& migration, Statement& statement, size_t first, size_t last) {
  for (size_t end = last; end > first;) {
    size_t start = end;
    Words run;
    // A comment stays beside its option, so it ends a run.
    while (start > first && !picks_language(migration, statement, start - 1) &&
           (start == end || !contains(statement.arguments[start].before, "#"))) {
      run.insert(run.begin(), quotable(statement.arguments[--start]));
    }
    for (size_t at = end; at > start + 1;) statement.erase(--at);
    if (!run.empty()) statement.replace(start, not_for_cuda(join(run, ";")));
    end = std::min(start, end - 1);
  }
}

class OptionGuard {
 public:
  explicit OptionGuard(Migration& migration) : migration_(migration) {
    Words names;
    for (const CompileCall& call : migration.calls) {
      if (!call.may_have_cuda || call.kind == CompileCall::Kind::native) continue;
      calls_.push_back(&call);
      append(names, call.target_names);
      if (call.creator != nullptr) append(names, migration.names_of(*call.creator, 0));
      sources_.insert(call.source_names.begin(), call.source_names.end());
    }
    targets_.insert(names.begin(), names.end());
    linked_ = migration.linked_by(names);
    linked_.insert(names.begin(), names.end());
  }

  void guard(Statement& statement) {
    const std::string& command = statement.command;
    if (calls_.empty()) return;
    if (command == "add_compile_options" && reaches_a_call(statement)) {
      guard_range(migration_, statement, 0, statement.arguments.size());
    }
    if (command == "add_definitions") guard_definitions(statement);
    if (command == "target_compile_options") guard_target_options(statement);
    if (command == "set_target_properties" || command == "set_source_files_properties" || command == "set_property") {
      guard_properties(statement);
    }
  }

 private:
  bool reaches_a_call(const Statement& statement) const {
    return std::ranges::any_of(calls_, [&](const CompileCall* call) {
      return may_reach(statement, *(call->creator != nullptr ? call->creator : call->statement)) ||
             (statement.definition() != nullptr && comes_before(statement, *call->statement));
    });
  }

  bool names_one_of(Statement& statement, size_t position, const std::set<std::string>& targets) const {
    return std::ranges::any_of(migration_.names_of(statement, position),
                               [&](auto& name) { return targets.contains(name); });
  }

  void guard_target_options(Statement& statement) {
    const bool is_own = names_one_of(statement, 0, targets_);
    const bool is_linked = names_one_of(statement, 0, linked_);
    for (size_t end = statement.arguments.size(), at = end; at-- > 1;) {
      const std::string_view scope = statement.word(at);
      if (scope != "PRIVATE" && scope != "PUBLIC" && scope != "INTERFACE") continue;
      if (scope == "PRIVATE" ? is_own : is_linked) guard_range(migration_, statement, at + 1, end);
      end = at;
    }
  }

  // Of add_definitions, only -D reached nvcc. It takes no generator expression, so the rest has to move.
  void guard_definitions(Statement& statement) {
    const auto shares_directory = [&](const CompileCall* call) { return may_reach(*call->statement, statement); };
    if (!reaches_a_call(statement) && std::ranges::none_of(calls_, shares_directory)) return;
    Words moved;
    for (size_t at = statement.arguments.size(); at-- > 0;) {
      const auto is_definition = [](const std::string& word) {
        return word.starts_with("-D") || word.starts_with("/D");
      };
      const auto is_option = [&](const std::string& word) {
        return (word.starts_with('-') || word.starts_with('/')) && !is_definition(word);
      };
      const Words own = split(statement.word(at), "; ");
      if (own.empty() || (own.size() == 1 && is_definition(own[0]))) continue;
      const Words words = migration_.values.origins_of({&statement, at}).words();
      if (std::ranges::none_of(words, is_option)) continue;
      // CMake takes a string of several words as options, even where some of them are -D.
      const bool is_list = sole_reference(statement.word(at)) && std::ranges::any_of(words, is_definition);
      if (is_list) {
        migration_.leave(statement,
                         formatted("{} mixes definitions with C++ options, which now reach nvcc too; give the "
                                   "options to add_compile_options, for C++ only",
                                   statement.word(at)));
        continue;
      }
      const bool has_spaces = own.size() > 1 || std::ranges::any_of(statement.arguments[at].values,
                                                                    [](auto& value) { return contains(value, " "); });
      moved.insert(moved.begin(), (has_spaces ? "SHELL:" : "") + quotable(statement.arguments[at]));
      statement.erase(at);
    }
    if (moved.empty()) return;
    const std::string options = not_for_cuda(join(moved, ";"));
    statement.removed = statement.arguments.empty();
    statement.after.push_back("add_compile_options(" + options + ")");
    // Unlike add_compile_options, it also applied to the directory's earlier targets.
    for (const Statement& earlier : statement.file->statements) {
      const bool is_target =
          makes_target(earlier) || earlier.command == "cuda_add_library" || earlier.command == "cuda_add_executable";
      if (!is_target || earlier.definition() != nullptr || earlier.visits.empty() || !may_reach(earlier, statement))
        continue;
      const std::string line = formatted("target_compile_options({} PRIVATE {})", earlier.arguments[0].text, options);
      append(statement.after, always_reaches(earlier, statement)
                                  ? Words{line}
                                  : Words{"if(TARGET " + earlier.arguments[0].text + ")", "  " + line, "endif()"});
    }
  }

  void guard_properties(Statement& statement) {
    const bool is_single = statement.command == "set_property";
    const bool of_sources = statement.command == "set_source_files_properties" || statement.word(0) == "SOURCE";
    const size_t keyword = statement.position_of(is_single ? "PROPERTY" : "PROPERTIES");
    if (is_single && !of_sources && statement.word(0) != "TARGET") return;
    bool is_own = false;
    bool is_linked = false;
    for (size_t at = is_single ? 1 : 0; at < keyword; ++at) {
      const auto is_compiled = [&](const std::string& name) {
        return is_cuda_source(name) && sources_.contains(Path(name).filename());
      };
      is_own = is_own || (of_sources ? std::ranges::any_of(migration_.names_of(statement, at), is_compiled)
                                     : names_one_of(statement, at, targets_));
      is_linked = is_linked || (!of_sources && names_one_of(statement, at, linked_));
    }
    for (size_t at = keyword + 1; at + 1 < statement.arguments.size();
         at += is_single ? statement.arguments.size() : 2) {
      const std::string property(statement.word(at));
      const bool was_ignored = property == "INTERFACE_COMPILE_OPTIONS"
                                   ? is_linked
                                   : is_own && (property == "COMPILE_OPTIONS" || property == "COMPILE_FLAGS" ||
                                                (of_sources && property == "COMPILE_DEFINITIONS"));
      if (!was_ignored) continue;
      if (property == "COMPILE_FLAGS" && !of_sources) return move_to_options(statement, keyword, at);
      guard_range(migration_, statement, at + 1, is_single ? statement.arguments.size() : at + 2);
      if (property == "COMPILE_FLAGS" && statement.has("APPEND_STRING"))
        statement.arguments[at + 1].text.insert(1, " ");
    }
  }

  // A target's COMPILE_FLAGS take no generator expression.
  static void move_to_options(Statement& statement, size_t keyword, size_t property) {
    const bool is_single = statement.command == "set_property";
    const std::string options = not_for_cuda("SHELL:" + quotable(statement.arguments[property + 1]));
    for (size_t at = is_single ? 1 : 0; at < keyword && !statement.word(at).starts_with("APPEND"); ++at) {
      statement.after.push_back(
          formatted("target_compile_options({} PRIVATE {})", statement.arguments[at].text, options));
    }
    statement.erase(property + 1);
    statement.erase(property);
    statement.removed = is_single || statement.arguments.size() == keyword + 1;
  }

  Migration& migration_;
  std::vector<const CompileCall*> calls_;
  std::set<std::string> targets_;
  std::set<std::string> linked_;
  std::set<std::string> sources_;
};

}  // namespace

void guard_host_options(Migration& migration) {
  OptionGuard guard(migration);
  for (Statement* statement : migration.flow.statements) guard.guard(*statement);
}

}  // namespace cuweld::migrate
