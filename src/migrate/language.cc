// find_package(CUDA) becomes the CUDA language and CUDAToolkit. The language has to be enabled in the top directory
// and outside any function, which the old module did not need, so it may have to go before what leads to the search.
#include "migrate/migration.h"

namespace cuweld::migrate {
namespace {

// The statement in the top directory's own scope through which the visit is reached.
const Visit& in_top_scope(const Visit& visit) {
  const Visit* top = &visit;
  for (const Region* region : regions_around(visit)) {
    if (region->has_own_scope() && region->opener != nullptr) top = region->opener;
  }
  return *top;
}

bool is_in_top_scope(const Visit& visit) { return std::ranges::none_of(regions_around(visit), &Region::has_own_scope); }

// Whether `visit` runs whenever `outer` does, or leads to it.
bool follows_surely(const Visit& outer, const Visit& visit) {
  const Region* common = common_region(outer, visit);
  for (const Region* region = visit.region; region != common; region = region->parent) {
    if (region->may_be_skipped()) return false;
  }
  return true;
}

Words indented(Words lines) {
  for (std::string& line : lines) line.insert(0, "  ");
  return lines;
}

class LanguageSetup {
 public:
  explicit LanguageSetup(Migration& migration) : migration_(migration) {
    for (const char* command : {"project", "enable_language"}) {
      for (const Statement* statement : migration.flow.named(command)) {
        for (const Visit* visit : statement->visits) {
          if (statement->has("CUDA") && is_in_top_scope(*visit)) enablers_.push_back(visit);
        }
      }
    }
    own_enablers_ = enablers_.size();
    needs_language_ = std::ranges::any_of(migration.calls, &CompileCall::may_have_cuda) ||
                      !migration.flow.named("cuda_select_nvcc_arch_flags").empty() || !migration.unclaimed.empty();
  }

  void run() {
    for (Statement* find : migration_.finds) rewrite_find(*find);
    for (const CompileCall& call : migration_.calls) {
      if (migration_.finds.empty()) enable_before(*call.statement, true, {"find_package(CUDAToolkit REQUIRED)"});
    }
    for (Statement* user : migration_.language_users) enable_before(*user, true, {});
    for (const auto& [statement, compiler] : migration_.flags.host_compilers) {
      if (!has_element(hoisted_, statement)) set_host_compiler_in_place(*statement, compiler);
    }
    if (enablers_.size() == own_enablers_ && !enablers_.empty())
      append(enablers_[0]->statement->after, migration_.after_enable);
  }

 private:
  bool is_enabled_at(const Visit& visit) const {
    // A project that enables it under a condition knows when it needs it.
    const auto covers = [&](const Visit* enabler) {
      const bool is_own = std::find(enablers_.begin(), enablers_.end(), enabler) < enablers_.begin() + own_enablers_;
      return enabler == &visit || always_reaches(*enabler, visit) ||
             (is_own && common_region(*enabler, visit) != nullptr);
    };
    return std::ranges::any_of(enablers_, covers);
  }

  Words enabling_lines(const Visit& place, bool required, const Words& more) {
    Words lines;
    if (!migration_.values.assignments_to("CUDA_TOOLKIT_ROOT_DIR").empty() && !migration_.module_stays) {
      lines.emplace_back("find_program(CMAKE_CUDA_COMPILER nvcc HINTS ${CUDAToolkit_ROOT}/bin)");
    }
    // The host compiler has to be known before. Of several, the last one won, and -ccbin over the variable.
    std::string host_compiler;
    for (const auto& [statement, compiler] : migration_.flags.host_compilers) {
      const Visit& visit = *statement->visits[0];
      const auto is_known = [](const std::string& name) {
        return name.starts_with("CMAKE_") && name.ends_with("_COMPILER");
      };
      if (visit.order < place.order || !follows_surely(place, visit) ||
          !std::ranges::all_of(references_in(compiler), is_known))
        continue;
      host_compiler = compiler;
      hoisted_.push_back(statement);
    }
    if (!host_compiler.empty())
      lines.push_back(formatted("set(CMAKE_CUDA_HOST_COMPILER {})", argument_text(host_compiler)));
    Words enabled = {"enable_language(CUDA)"};
    append(enabled, more);
    append(enabled, migration_.after_enable);
    if (!required) append(lines, {"include(CheckLanguage)", "check_language(CUDA)", "if(CMAKE_CUDA_COMPILER)"});
    append(lines, required ? enabled : indented(enabled));
    if (!required) lines.emplace_back("endif()");
    enablers_.push_back(&place);
    return lines;
  }

  const Visit* project_call_of(const Visit& visit) const {
    for (const Statement* project : migration_.flow.named("project")) {
      for (const Visit* other : project->visits) {
        if (is_in_top_scope(*other) && common_region(*other, visit) != nullptr) return other;
      }
    }
    return nullptr;
  }

  void enable_before(const Statement& user, bool required, const Words& more) {
    for (const Visit* visit : user.visits) {
      const Visit* place = &in_top_scope(*visit);
      const Visit* project = project_call_of(*place);
      const bool is_adrift = !is_in_top_scope(*place);
      if (is_enabled_at(*place) || (is_adrift && (project == nullptr || !enablers_.empty()))) continue;
      required = required && follows_surely(*place, *visit);
      if (project != nullptr && (is_adrift || project->order > place->order)) {
        append(project->statement->after, enabling_lines(*project, required, more));
        continue;
      }
      // Directories that were added earlier may link what this one builds.
      for (const Statement* other : migration_.flow.named("add_subdirectory")) {
        if (other->visits[0]->region == place->region && other->visits[0]->order < place->order)
          place = other->visits[0];
      }
      const Words lines = enabling_lines(*place, required, more);
      place->statement->above.insert(place->statement->above.begin(), lines.begin(), lines.end());
    }
  }

  // The old commands and cache entries were global, and the new targets and variables are not.
  bool is_used_out_of_reach() const {
    const auto is_out = [&](const Statement* user) {
      return !migration_.is_after_find(*user) && comes_before(*migration_.finds[0], *user);
    };
    return std::ranges::any_of(migration_.toolkit_users, is_out) ||
           std::ranges::any_of(migration_.distant_readers, is_out);
  }

  std::string search_line(const Statement& find) const {
    const bool is_tested = migration_.values.is_mentioned("CUDA_FOUND");
    if (find.command == "include")
      return is_tested ? "find_package(CUDAToolkit)" : "find_package(CUDAToolkit REQUIRED)";
    std::string line = "find_package(CUDAToolkit";
    for (size_t at = 1; at < find.position_of("COMPONENTS"); ++at) line += " " + find.arguments[at].text;
    return line + (find.has("REQUIRED") && !contains(line, "REQUIRED") ? " REQUIRED)" : ")");
  }

  void rewrite_find(Statement& find) {
    const std::string search = search_line(find);
    const bool required = contains(search, "REQUIRED");
    const auto is_there = [&](const Statement* other) {
      return other->word(0) == "CUDAToolkit" && !has_element(migration_.finds, other) &&
             (other->file == find.file || always_reaches(*other, find));
    };
    const bool is_first =
        std::ranges::none_of(migration_.finds, [&](const Statement* other) { return always_reaches(*other, find); });
    const bool has_search = std::ranges::any_of(migration_.flow.named("find_package"), is_there);
    if (has_search && migration_.module_stays && migration_.calls.empty()) return;
    Words found;
    if (!has_search && (is_first || (find.command != "include" && !migration_.module_stays))) found.push_back(search);
    if (is_first) append(found, migration_.after_find);

    const Visit& visit = *find.visits[0];
    const Visit* project = project_call_of(visit);
    const bool stands_alone = std::ranges::any_of(migration_.flow.named("project"), [&](const Statement* other) {
      return other->file == find.file && other->index < find.index && find.definition() == nullptr;
    });
    const bool can_be_here =
        std::ranges::all_of(find.visits, [](const Visit* each) { return is_in_top_scope(*each); }) &&
        (project == nullptr || project->order < visit.order) && find.file->writable;
    Words lines = found;
    if (needs_language_ && (can_be_here || stands_alone) &&
        !std::ranges::all_of(find.visits, [&](const Visit* each) { return is_enabled_at(*each); })) {
      lines = enabling_lines(visit, required, found);
      if (can_be_here) enablers_.insert(enablers_.end(), find.visits.begin(), find.visits.end());
      if (!can_be_here) enablers_.pop_back();
    }
    if (!can_be_here && (needs_language_ || is_used_out_of_reach())) {
      Words shared;
      if (is_used_out_of_reach() || !find.file->writable) {
        shared = {"find_package(CUDAToolkit)"};
        append(shared, migration_.after_find);
      }
      enable_before(find, required, shared);
    }
    if (!find.file->writable)
      return migration_.leave(find, "this loads the old module, but lies outside the source folder");
    if (migration_.module_stays) return append(find.after, lines);

    // The line itself is kept where it can be, with its spacing and its comment.
    const auto own = std::ranges::find(lines, search);
    if (own == lines.end() || find.command == "include" || find.has("COMPONENTS")) return find.replace_with(lines);
    find.replace(0, "CUDAToolkit");
    append(find.before, Words(lines.begin(), own));
    append(find.after, Words(own + 1, lines.end()));
  }

  void set_host_compiler_in_place(Statement& statement, const std::string& compiler) const {
    const auto is_earlier = [&](const Visit* enabler) { return enabler->order < statement.visits[0]->order; };
    statement.after.push_back(std::ranges::any_of(enablers_, is_earlier)
                                  ? formatted(R"(string(APPEND CMAKE_CUDA_FLAGS " -ccbin \"{}\""))", compiler)
                                  : formatted("set(CMAKE_CUDA_HOST_COMPILER {})", argument_text(compiler)));
  }

  Migration& migration_;
  std::vector<const Visit*> enablers_;
  size_t own_enablers_ = 0;  // The first so many were in the project already.
  std::vector<const Statement*> hoisted_;
  bool needs_language_ = false;
};

// What the old module, or the toolkits of its time, did without being asked.
void keep_old_defaults(Migration& migration) {
  const SourceFacts& sources = migration.sources;
  if (sources.host_uses_thrust && migration.toolkit.major >= 13) {
    append(migration.after_find, {"# CUDA 13 keeps Thrust and CUB in a folder of their own.",
                                  "include_directories(SYSTEM ${CUDAToolkit_TARGET_DIR}/include/cccl)"});
  }
  const auto compiles = [](const CompileCall& call) {
    return call.may_have_cuda && call.kind != CompileCall::Kind::native;
  };
  const auto count = std::ranges::count_if(migration.calls, compiles);
  if (count == 0) return;
  if (sources.tests_nvcc_macro)
    migration.after_enable.emplace_back("add_compile_definitions($<$<COMPILE_LANGUAGE:CUDA>:NVCC>)");
  std::string options = sources.declares_kernel_templates ? " -static-global-template-stub=false" : "";
  const bool may_share = migration.values.is_mentioned("SHARED") || migration.values.is_mentioned("BUILD_SHARED_LIBS");
  if (sources.declares_kernels && may_share && (count > 1 || migration.calls[0].statement->definition() != nullptr)) {
    options += " -device-entity-has-hidden-visibility=false";
  }
  if (options.empty()) return;
  append(migration.after_enable,
         {"if(CMAKE_CUDA_COMPILER_ID STREQUAL \"NVIDIA\" AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)",
          "  # CUDA 13 no longer lets one file launch these kernels of another, unless it is asked to.",
          "  string(APPEND CMAKE_CUDA_FLAGS \"" + options + "\")", "endif()"});
}

}  // namespace

void set_up_language(Migration& migration) {
  if (migration.is_legacy()) keep_old_defaults(migration);
  LanguageSetup(migration).run();
  if (migration.is_legacy() && !migration.module_stays)
    rename_variable(migration, "CUDA_HOST_COMPILER", "CMAKE_CUDA_HOST_COMPILER");
}

}  // namespace cuweld::migrate
