#include "flags/editing.h"

#include "base/quoting.h"

namespace cuweld::flags {

std::string text_of(const Argument& argument) { return join(argument.words, " "); }

Arguments extract(Arguments& arguments, std::initializer_list<Role> roles) {
  const auto first = std::stable_partition(
      arguments.begin(), arguments.end(), [&](const Argument& argument) { return !has_element(roles, argument.role); });
  Arguments extracted(first, arguments.end());
  arguments.erase(first, arguments.end());
  return extracted;
}

Arguments extract_architectures(Arguments& arguments) {
  return extract(arguments, {Role::gpu_architecture, Role::gpu_code, Role::generate_code});
}

Argument single_item(Role role, std::string_view item, std::string_view origin) {
  // In a path nvcc takes quotes and no backslash, and in a definition the reverse.
  if (role != Role::define)
    return make_argument(role, contains(item, ",") ? formatted("\"{}\"", item) : std::string(item), origin);
  std::string escaped;
  bool quoted = false;
  for (const char c : item) {
    quoted ^= c == '"';
    if (c == ',' && !quoted && !escaped.ends_with('\\')) escaped += '\\';
    escaped += c;
  }
  return make_argument(role, escaped, origin);
}

Argument host_argument(std::string_view word, std::string_view origin) {
  std::string escaped;
  for (const char c : shell_quoted(word)) {
    if (c == ',' || c == '"' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return make_argument(Role::host_options, escaped, origin);
}

Words host_words_of(const Argument& argument) {
  if (argument.role != Role::host_options) return {};
  return split_shell_words(join(split_list(argument.value), " ")).value_or(Words{});
}

Arguments extract_host_standards(Arguments& arguments) {
  const auto is_standard = [](const std::string& word) {
    return word.starts_with("-std=") || word.starts_with("--std=");
  };
  Arguments kept;
  Arguments standards;
  for (auto& argument : arguments) {
    const Words words = host_words_of(argument);
    if (std::ranges::none_of(words, is_standard)) {
      kept.push_back(std::move(argument));
      continue;
    }
    for (const auto& word : words)
      (is_standard(word) ? standards : kept).push_back(host_argument(word, argument.origin));
  }
  arguments = std::move(kept);
  return standards;
}

bool is_relocatable(const Arguments& arguments) {
  return has(arguments, Role::compile_relocatable) || last_value(arguments, Role::relocatable) == "true";
}

std::string cuda_source_of(const Arguments& arguments) {
  const bool all_are_cuda = last_value(arguments, Role::language) == "cu";
  for (const auto& argument : arguments) {
    if (argument.role == Role::input && (all_are_cuda || argument.value.ends_with(".cu"))) return argument.value;
  }
  return {};
}

}  // namespace cuweld::flags
