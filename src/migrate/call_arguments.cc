#include "migrate/call_arguments.h"

namespace cuweld::migrate {

bool runs_repeatedly(const Statement& statement) {
  const auto is_loop = [](const Region* region) { return region->kind == Region::Kind::loop; };
  return statement.definition() != nullptr || statement.visits.size() > 1 ||
         std::ranges::any_of(regions_around(*statement.visits[0]), is_loop);
}

Words strip_to_sources(const Migration& migration, const CompileCall& call) {
  Statement& statement = *call.statement;
  Words keywords;
  const size_t options = call.options_position();
  for (size_t at = statement.arguments.size(); at-- > call.first_source;) {
    const Words held = migration.values.origins_of({&statement, at}).words();
    const auto is_keyword_or_name = [](const std::string& word) {
      return is_target_keyword(word) || sole_reference(word);
    };
    const bool is_keyword =
        std::ranges::any_of(held, is_target_keyword) && std::ranges::all_of(held, is_keyword_or_name);
    if (is_keyword) keywords.insert(keywords.begin(), statement.arguments[at].text);
    const bool is_in_place = at == call.first_source && call.kind <= CompileCall::Kind::executable && at < options;
    if (is_keyword && is_in_place) keywords.erase(keywords.begin());
    if ((is_keyword && !is_in_place) || at >= options) statement.erase(at);
  }
  if (call.hides_options) {
    statement.before.push_back(formatted(R"(cmake_parse_arguments(cuda_call "" "" OPTIONS {}))", sources_of(call)));
    while (statement.arguments.size() > call.first_source) statement.erase(call.first_source);
    statement.insert(call.first_source, "${cuda_call_UNPARSED_ARGUMENTS}");
  }
  return keywords;
}

std::string sources_of(const CompileCall& call) {
  Words texts;
  for (size_t at = call.first_source; at < call.statement->arguments.size(); ++at)
    texts.push_back(call.statement->arguments[at].text);
  return join(texts, " ");
}

}  // namespace cuweld::migrate
