// cuda_select_nvcc_arch_flags gave flags. What replaces it gives architectures as CMake spells them.
#include "flags/architecture.h"
#include "migrate/architectures.h"

namespace cuweld::migrate {
namespace {

// As the old module has them for CUDA 12 and 13.
constexpr std::string_view common_architectures = "5.3;6.0;6.1;7.0;7.5;8.0;8.6+PTX";
constexpr std::string_view all_architectures = "5.0;5.2;6.0;6.1;7.0;7.5;8.0";

// For a name such as Pascal or a number such as 8.6+PTX; empty for any other word.
Words choices_named(const std::string& word) {
  const std::string name = replace_all(word, "+PTX", "");
  auto architectures = flags::architectures_of_family(name);
  // The old module knew only the first of these families.
  if (name == "Ampere" || name == "Volta") architectures.resize(1);
  if (const auto one = flags::parse_architecture(name.substr(0, name.find('(')))) architectures = {*one};
  Words choices;
  for (const auto architecture : architectures) choices.push_back(architecture.text() + "-real");
  if (name != word && !choices.empty()) choices.back() = architectures.back().text();
  return choices;
}

// Lines that turn `variable` from "6.1;8.6+PTX" into CMake's spelling, for a list known only at configure time.
Words converting_lines(Migration& migration, Statement& selection, const std::string& variable) {
  const auto transform = [&](std::string_view from, std::string_view to) {
    return formatted("list(TRANSFORM {} REPLACE \"{}\" \"{}\")", variable, from, to);
  };
  Words input;
  for (size_t at = 1; at < selection.arguments.size(); ++at) input.emplace_back(selection.word(at));
  Words lines = {"# From the old spelling, such as 8.6+PTX, to CMake's.",
                 formatted("string(REGEX MATCHALL \"[^ ;]+\" {} \"{}\")", variable, join(input, ";")),
                 transform("^Auto$", "native"), transform("^Common$", common_architectures),
                 transform("^All$", all_architectures)};
  const Words seen = migration.values.origins_of(selection, 1, selection.arguments.size()).words();
  for (const std::string& word : std::set(seen.begin(), seen.end())) {
    const Words choices = choices_named(word);
    const auto dropped = [&](const std::string& choice) { return is_dropped(migration, choice); };
    if (std::ranges::any_of(choices, dropped) || word == "Common" || word == "All") note_raised(migration, selection);
    if (choices.empty() || word[0] <= '9') continue;
    lines.push_back(transform("^" + replace_all(word, "+", "[+]") + "$", join(choices, ";")));
  }
  const bool drops_volta = migration.toolkit.oldest_architecture > 70;
  append(lines, {transform(R"(^([0-9]+)\\.([0-9][af]?).*\\+PTX$)", R"(\\1\\2)"),
                 transform(R"(^([0-9]+)\\.([0-9][af]?).*)", R"(\\1\\2-real)"),
                 formatted("if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL {})", migration.toolkit.major),
                 "  # The toolkit no longer builds these.",
                 "  " + transform(drops_volta ? "^([1-6][0-9]|7[02])(-real)?$" : "^[1-3][0-9](-real)?$",
                                  std::to_string(migration.toolkit.oldest_architecture)),
                 "endif()"});
  lines.push_back(formatted("list(REMOVE_DUPLICATES {})", variable));
  append(lines, native_fallback(migration, variable));
  return lines;
}

std::optional<Words> selected_choices(const Statement& selection) {
  Words wanted;
  for (size_t at = 1; at < selection.arguments.size(); ++at) append(wanted, split(selection.word(at), "; \t"));
  if (wanted.empty() || wanted == Words{"Auto"}) return Words{"native"};
  if (wanted == Words{"Common"}) wanted = split(common_architectures, ";");
  if (wanted == Words{"All"}) wanted = split(all_architectures, ";");
  Words choices;
  for (const std::string& word : wanted) {
    const Words own = choices_named(word);
    if (own.empty()) return std::nullopt;
    for (const std::string& choice : own) add_choice(choices, choice);
  }
  return choices;
}

}  // namespace

Words native_fallback(const Migration& migration, const std::string& variable) {
  return {formatted("if({} STREQUAL \"native\" AND NOT CMAKE_CUDA_ARCHITECTURES_NATIVE MATCHES \"^[0-9]\")", variable),
          "  # No GPU here to ask.", formatted("  set({} {})", variable, migration.toolkit.oldest_architecture),
          "endif()"};
}

void rewrite_selections(Migration& migration) {
  if (migration.flow.definitions.contains("cuda_select_nvcc_arch_flags")) return;
  for (Statement* selection : migration.flow.named("cuda_select_nvcc_arch_flags")) {
    const std::string variable(selection->word(0));
    Words lines;
    if (const auto choices = selected_choices(*selection)) {
      lines = {formatted("set({} {})", variable, join(raised_choices(migration, *selection, *choices), " "))};
      if (*choices == Words{"native"}) append(lines, native_fallback(migration, variable));
    } else {
      lines = converting_lines(migration, *selection, variable);
      migration.minimum = std::max(migration.minimum, {3, 24});
    }
    if (migration.values.is_mentioned(variable + "_readable")) {
      lines.push_back(formatted("list(JOIN {0} \" \" {0}_readable)", variable));
    }
    if (!migration.flags.architecture_lists.contains(variable)) {
      for (const auto& [from, to] :
           {std::pair(R"(^([a-z].*))", R"(-arch=\\1)"),
            std::pair(R"(^(.*)-real$)", R"(-gencode=arch=compute_\\1,code=sm_\\1)"),
            std::pair(R"(^([0-9].*))", R"(-gencode=arch=compute_\\1,code=[sm_\\1,compute_\\1])")}) {
        lines.push_back(formatted("list(TRANSFORM {} REPLACE \"{}\" \"{}\")", variable, from, to));
      }
    }
    selection->replace_with(lines);
  }
  for (Statement* detection : migration.flow.named("cuda_detect_installed_gpus")) {
    migration.minimum = std::max(migration.minimum, {3, 24});
    detection->replace_with(
        {formatted("string(REGEX MATCHALL \"[0-9]+\" {} \"${{CMAKE_CUDA_ARCHITECTURES_NATIVE}}\")", detection->word(0)),
         formatted(R"(list(TRANSFORM {} REPLACE "(.)$" ".\\1"))", detection->word(0))});
  }
}

}  // namespace cuweld::migrate
