#include "plan/directives.h"

#include <optional>

#include "base/text.h"

namespace cuweld::plan {
namespace {

std::string_view leading_identifier(std::string_view text) {
  return text.substr(0, std::ranges::find_if_not(text, is_identifier_char) - text.begin());
}

// The rest of the line from `start`, with continued lines joined and comments blanked.
std::string logical_line(std::string_view source, size_t& start) {
  std::string line;
  bool in_name = false;
  for (; start < source.size() && source[start] != '\n'; ++start) {
    const std::string_view rest = source.substr(start);
    if (rest.starts_with("\\\n") || rest.starts_with("\\\r\n")) {
      start = source.find('\n', start);
    } else if (!in_name && rest.starts_with("/*")) {
      start = std::min(find_in(source, "*/", start + 2), source.size()) + 1;
      line += ' ';
    } else if (!in_name && rest.starts_with("// ")) {
      start = std::min(source.find('\n', start), source.size()) - 1;
    } else {
      in_name = rest[0] == '"' ? !in_name : in_name;
      line += rest[0];
    }
  }
  return line;
}

bool starts_its_line(std::string_view source, size_t at) {
  const std::string_view before = source.substr(0, source.substr(0, at).find_last_not_of(" \t\f\v") + 1);
  return before.empty() || before.ends_with('\n') || before.ends_with('\r') || before.ends_with("*/") ||
         before == "\xEF\xBB\xBF";
}

std::optional<std::string> literal_name(std::string_view text) {
  if (!text.starts_with('"') && !text.starts_with('<')) return std::nullopt;
  const size_t end = text.find(text[0] == '"' ? '"' : '>', 1);
  if (end == std::string_view::npos) return std::nullopt;
  return std::string(text.substr(1, end - 1));
}

struct Definition {
  std::string_view name;  // Empty for a condition.
  Words parameters;
  std::string_view body;
};

Definition definition_in(std::string_view line) {
  if (!line.starts_with("define")) return {.body = line};
  const std::string_view rest = trim(line.substr(6));
  Definition definition{.name = leading_identifier(rest)};
  definition.body = rest.substr(definition.name.size());
  if (definition.body.starts_with('(')) {
    const size_t end = std::min(definition.body.find(')'), definition.body.size() - 1);
    definition.parameters = split(replace_all(definition.body.substr(0, end), "...", " __VA_ARGS__"), "(, \t");
    definition.body.remove_prefix(end + 1);
  }
  return definition;
}

// Returns whether the definition itself wraps `asker`.
bool read_uses(const Definition& definition, const std::string& asker, Probes& probes) {
  bool wraps = false;
  const std::string_view body = definition.body;
  for (size_t at = body.find(asker); at != std::string_view::npos; at = body.find(asker, at + 1)) {
    if ((at > 0 && is_identifier_char(body[at - 1])) || leading_identifier(body.substr(at)) != asker) continue;
    const std::string_view rest = trim(body.substr(at + asker.size()));
    if (!rest.starts_with('(')) {
      wraps |= rest.empty() && !definition.name.empty();
      continue;
    }
    const std::string_view operand = trim(rest.substr(1));
    const std::string_view identifier = leading_identifier(operand);
    if (const auto name = literal_name(operand)) {
      for (const auto& part : split(*name, "/. ")) probes.unreadable |= has_element(definition.parameters, part);
      (operand[0] == '"' ? probes.quoted : probes.angled).insert(*name);
    } else if (has_element(definition.parameters, identifier) &&
               trim(operand.substr(identifier.size())).starts_with(')')) {
      wraps = true;
      // With several, a use's first operand need not be the name.
      probes.unreadable |= definition.parameters.size() > 1;
    } else {
      probes.unreadable = true;
    }
  }
  return wraps;
}

}  // namespace

bool mentions_the_time(std::string_view text) {
  return contains(text, "__DATE__") || contains(text, "__TIME__") || contains(text, "__TIMESTAMP__");
}

FileDirectives DirectiveReader::read(std::string_view source) {
  FileDirectives found{.is_volatile = mentions_the_time(source) || contains(source, "__has_embed")};
  for (size_t at = source.find('#'); at < source.size(); at = source.find('#', at)) {
    if (!starts_its_line(source, at++)) continue;
    const std::string whole = logical_line(source, at);
    const std::string_view line = trim(whole);
    const std::string_view keyword = leading_identifier(line);
    const std::string_view operand = trim(line.substr(keyword.size()));
    if (keyword == "include" || keyword == "include_next" || keyword == "import") {
      const auto name = literal_name(operand);
      if (name) (operand[0] == '"' ? found.quoted : found.angled).push_back(*name);
      found.computes_a_name |= !name;
    } else if (keyword == "if" || keyword == "elif" || keyword == "define") {
      conditions_and_definitions_.emplace_back(line);
    }
    found.is_volatile |= keyword == "embed" || (keyword == "pragma" && operand.starts_with("GCC dependency"));
  }
  return found;
}

Probes DirectiveReader::probes() const {
  Probes probes;
  Words askers{"__has_include", "__has_include_next"};
  for (size_t i = 0; i < askers.size(); ++i) {
    for (const auto& line : conditions_and_definitions_) {
      if (!contains(line, askers[i])) continue;
      const Definition definition = definition_in(line);
      if (read_uses(definition, askers[i], probes) && !has_element(askers, definition.name)) {
        askers.emplace_back(definition.name);
      }
    }
  }
  return probes;
}

}  // namespace cuweld::plan
