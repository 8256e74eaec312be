#include "flags/arguments.h"

#include <cctype>

namespace cuweld::flags {
namespace {

const OptionSpec* spelled(std::string_view spelling) {
  for (const auto& spec : nvcc_options()) {
    if (spec.name == spelling || spec.alias == spelling) return &spec;
  }
  return nullptr;
}

// -march and -trigraphs are the host compiler's, not -m and -t with a value.
bool accepts_joined(const OptionSpec& spec, std::string_view value) {
  const bool numeric = spec.role == Role::machine || spec.role == Role::scheduling;
  return spec.joins && (!numeric || parse_number(value));
}

Argument parse_one(const Words& words, size_t& index) {
  const std::string& word = words[index++];
  const auto option = [&](const OptionSpec* spec, std::string value) {
    return Argument{.role = spec->role, .spec = spec, .value = std::move(value), .words = {word}};
  };
  if (word.size() < 2 || word[0] != '-') return {.role = Role::input, .value = word, .words = {word}};
  const size_t equals = word.find('=');
  const OptionSpec* spec = spelled(std::string_view(word).substr(0, equals));
  if (spec == nullptr) {
    spec = spelled(std::string_view(word).substr(0, 2));
    if (spec != nullptr && accepts_joined(*spec, word.substr(2))) return option(spec, word.substr(2));
  } else if (spec->takes == Value::none) {
    if (equals == std::string::npos) return option(spec, "");
  } else if (equals != std::string::npos) {
    return option(spec, word.substr(equals + 1));
  } else if (index < words.size()) {
    Argument argument = option(spec, words[index++]);
    argument.words.push_back(argument.value);
    return argument;
  }
  return {.role = Role::unknown, .value = word, .words = {word}};
}

// In nvcc's lists and options files a backslash escapes, double quotes group, and single quotes mean nothing.
Words split_as_nvcc(std::string_view text, std::string_view separators, bool keep_quotes) {
  Words pieces(1);
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\' && i + 1 < text.size()) {
      pieces.back() += text[++i];
    } else if (text[i] == '"') {
      quoted = !quoted;
      if (keep_quotes) pieces.back() += '"';
    } else if (!quoted && contains(separators, text.substr(i, 1))) {
      pieces.emplace_back();
    } else {
      pieces.back() += text[i];
    }
  }
  std::erase(pieces, "");
  return pieces;
}

Result<> expand_into(Arguments& expanded, const Arguments& arguments, const FileReader& read, int depth,
                     size_t& bytes_read) {
  for (const auto& argument : arguments) {
    if (argument.role != Role::options_file) {
      expanded.push_back(argument);
      continue;
    }
    for (const auto& file : split_as_nvcc(argument.value, ",", false)) {
      if (depth == options_file_depth_limit) return fail("options files nest more than {} deep at {}", depth, file);
      CUWELD_TRY(const std::string text, read(file));
      // Each file counts for a page at least, so that many tiny ones cannot take long either.
      bytes_read += std::max<size_t>(text.size(), 4096);
      if (bytes_read > options_file_size_limit) {
        return fail("options files hold more than {} at {}", human_size(options_file_size_limit), file);
      }
      const Arguments inner = parse_nvcc(split_as_nvcc(text, " \t\r\n", false), argument.origin);
      CUWELD_CHECK(expand_into(expanded, inner, read, depth + 1, bytes_read));
    }
  }
  return {};
}

}  // namespace

Arguments parse_nvcc(const Words& words, std::string_view origin) {
  Arguments arguments;
  for (size_t index = 0; index < words.size();) {
    arguments.push_back(parse_one(words, index));
    arguments.back().origin = origin;
  }
  return arguments;
}

Words render(const Arguments& arguments) {
  Words words;
  for (const auto& argument : arguments) append(words, argument.words);
  return words;
}

Argument make_argument(Role role, std::string_view value, std::string_view origin) {
  Argument argument{.role = role, .value = std::string(value), .origin = std::string(origin)};
  if (role == Role::input || role == Role::unknown) {
    argument.words = {argument.value};
    return argument;
  }
  argument.spec = &option_for(role);
  argument.words = {std::string(argument.spec->alias)};
  if (argument.spec->joins) {
    argument.words[0] += value;
  } else if (argument.spec->takes != Value::none) {
    argument.words.emplace_back(value);
  }
  return argument;
}

bool has(const Arguments& arguments, Role role) {
  return std::ranges::find(arguments, role, &Argument::role) != arguments.end();
}

std::optional<std::string> last_value(const Arguments& arguments, Role role) {
  const auto last = std::ranges::find(arguments.rbegin(), arguments.rend(), role, &Argument::role);
  if (last == arguments.rend()) return std::nullopt;
  return last->value;
}

Words values_of(const Arguments& arguments, Role role) {
  Words values;
  for (const auto& argument : arguments) {
    if (argument.role != role) continue;
    const bool is_list = argument.spec != nullptr && argument.spec->takes == Value::list;
    append(values, is_list ? split_list(argument.value) : Words{argument.value});
  }
  return values;
}

Words split_list(std::string_view value) { return split_as_nvcc(value, ",", true); }

Result<Arguments> expand_options_files(const Arguments& arguments, const FileReader& read) {
  Arguments expanded;
  size_t bytes_read = 0;
  CUWELD_CHECK(expand_into(expanded, arguments, read, 0, bytes_read));
  return expanded;
}

}  // namespace cuweld::flags
