#include "migrate/values.h"

namespace cuweld::migrate {

std::optional<Assignment> assignment_in(Statement& statement) {
  const size_t count = statement.arguments.size();
  const std::string command = lower_case(statement.name);
  const std::string_view mode = statement.word(0);
  const auto of = [&](size_t variable, size_t first, size_t last, bool appends) -> std::optional<Assignment> {
    if (variable >= count) return std::nullopt;
    first = std::min(first, count);
    return Assignment{&statement, std::string(statement.word(variable)), first, std::max(first, last), appends};
  };
  if (command == "set") {
    return of(0, 1, std::min(statement.position_of("CACHE"), statement.position_of("PARENT_SCOPE")), false);
  }
  if (command == "option") return of(0, 2, count, false);
  if (command == "foreach") return of(0, 1, count, false);
  if (command == "file" && mode.starts_with("GLOB")) return of(1, 2, count, false);
  if (command == "list" && mode == "INSERT") return of(1, 3, count, true);
  if ((command == "list" || command == "string") && (mode == "APPEND" || mode == "PREPEND"))
    return of(1, 2, count, true);
  if (command == "string" && mode == "REPLACE") return of(3, 4, count, false);
  if (command == "string" && mode == "REGEX" && statement.word(1) == "REPLACE") return of(4, 5, count, false);
  return std::nullopt;
}

Words references_in(std::string_view text) {
  Words names;
  for (size_t start = 0; (start = text.find("${", start)) != std::string_view::npos;) {
    start += 2;
    const size_t end = text.find_first_of("$}", start);
    if (end != std::string_view::npos && text[end] == '}') names.emplace_back(text.substr(start, end - start));
  }
  return names;
}

std::optional<std::string> sole_reference(std::string_view text) {
  const Words names = references_in(text);
  if (names.size() != 1 || names[0].size() + 3 != text.size()) return std::nullopt;
  return names[0];
}

std::string with_identifiers_changed(
    std::string_view text, const std::function<std::optional<std::string>(const std::string&, size_t)>& change) {
  std::string changed;
  for (size_t start = 0; start < text.size();) {
    size_t end = start;
    while (end < text.size() && is_identifier_char(text[end])) ++end;
    const std::string piece(text.substr(start, std::max<size_t>(end - start, 1)));
    changed += end == start ? piece : change(piece, start).value_or(piece);
    start += piece.size();
  }
  return changed;
}

std::set<std::string> identifiers_in(std::string_view text) {
  std::set<std::string> found;
  with_identifiers_changed(text, [&](const std::string& identifier, size_t) {
    found.insert(identifier);
    return std::nullopt;
  });
  return found;
}

std::optional<bool> truth_of(std::string_view text) {
  if (has_element(Words{"1", "on", "yes", "true", "y"}, lower_case(text))) return true;
  if (has_element(Words{"", "0", "off", "no", "false", "n"}, lower_case(text))) return false;
  return std::nullopt;
}

Words Origins::words() const {
  Words found;
  for (const Origin& origin : all) {
    append(found, split(origin.token().inner(), "; \t\r\n"));
    for (const std::string& value : origin.token().values) append(found, split(value, "; \t\r\n"));
  }
  return found;
}

Values::Values(const Flow& flow) : flow_(flow) {
  for (Statement* statement : flow.statements) {
    std::set<std::string> identifiers;
    for (const Token& argument : statement->arguments) identifiers.merge(identifiers_in(argument.text));
    for (const std::string& identifier : identifiers) mentions_[identifier].push_back(statement);

    const auto assignment = assignment_in(*statement);
    if (!assignment) continue;
    setters_[assignment->variable].push_back(statement);
    // A function returns a value through the variable that its caller names.
    if (const auto parameter = sole_reference(assignment->variable)) {
      for (const Origin& given : arguments_for(*statement, *parameter)) {
        setters_[std::string(given.token().inner())].push_back(statement);
      }
    }
  }
}

std::vector<Assignment> Values::assignments_to(const std::string& variable) const {
  std::vector<Assignment> found;
  if (!setters_.contains(variable)) return found;
  for (Statement* statement : setters_.at(variable)) {
    if (const auto assignment = assignment_in(*statement); assignment && !statement->removed)
      found.push_back(*assignment);
  }
  return found;
}

const std::vector<Statement*>& Values::mentions_of(const std::string& identifier) const {
  static const std::vector<Statement*> none;
  return mentions_.contains(identifier) ? mentions_.at(identifier) : none;
}

std::vector<Origin> Values::arguments_for(const Statement& inside, const std::string& parameter) const {
  const Statement* definition = inside.definition();
  if (definition == nullptr) return {};
  const size_t named = definition->position_of(parameter);
  const bool is_named = named > 0 && named < definition->arguments.size();
  const auto parses_it = [&](const Statement* parse) {
    const std::string_view prefix = parse->word(parse->word(0) == "PARSE_ARGV" ? 2 : 0);
    return parse->definition() == definition && parameter.starts_with(std::string(prefix) + "_");
  };
  if (!is_named && !parameter.starts_with("ARG") &&
      std::ranges::none_of(flow_.named("cmake_parse_arguments"), parses_it)) {
    return {};
  }
  const size_t first = is_named ? named - 1 : parameter.starts_with("ARGV") ? 0 : definition->arguments.size() - 1;
  std::vector<Origin> found;
  for (Statement* caller : flow_.named(lower_case(definition->word(0)))) {
    for (size_t at = first; at < caller->arguments.size() && (at == first || !is_named); ++at)
      found.push_back({caller, at});
  }
  return found;
}

Origins Values::origins_of(const Origin& argument) const {
  Origins origins = origins_in(*argument.statement, argument.token().inner());
  origins.all.insert(origins.all.begin(), argument);
  return origins;
}

Origins Values::origins_of(Statement& statement, size_t first, size_t last) const {
  Origins origins;
  for (size_t at = first; at < std::min(last, statement.arguments.size()); ++at) {
    const Origins more = origins_of({&statement, at});
    append(origins.all, more.all);
    append(origins.unknown, more.unknown);
  }
  return origins;
}

Origins Values::origins_in(const Statement& statement, std::string_view text) const {
  Origins origins;
  std::set<std::pair<const Statement*, std::string>> seen;
  const auto look_up = [&](const Statement& reader, const Words& names) {
    for (const std::string& name : names) {
      if (!seen.emplace(reader.definition(), name).second) continue;
      const std::vector<Origin> given = arguments_for(reader, name);
      append(origins.all, given);
      if (given.empty() && !setters_.contains(name)) origins.unknown.push_back(name);
      for (const Assignment& assignment : assignments_to(name)) {
        for (size_t at = assignment.first; at < assignment.last; ++at)
          origins.all.push_back({assignment.statement, at});
      }
    }
  };
  look_up(statement, references_in(text));
  for (size_t next = 0; next < origins.all.size(); ++next) {
    const Origin origin = origins.all[next];
    const bool is_name =
        origin.statement->command == "foreach" && origin.statement->position_of("LISTS") < origin.position;
    look_up(*origin.statement, is_name ? Words{origin.token().text} : references_in(origin.token().inner()));
  }
  return origins;
}

}  // namespace cuweld::migrate
