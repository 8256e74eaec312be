#include "plan/make_rules.h"

namespace cuweld::plan {

std::string escaped_for_make(std::string_view path) {
  return replace_all(replace_all(replace_all(path, " ", "\\ "), "#", "\\#"), "$", "$$");
}

std::string render_rule(const DependencyRule& rule, const std::vector<Dependency>& dependencies) {
  Words paths;
  for (const auto& dependency : dependencies) {
    if (dependency.is_system && !rule.with_system_headers) continue;
    paths.push_back(rule.escapes_fully ? escaped_for_make(dependency.path) : replace_all(dependency.path, " ", "\\ "));
  }
  std::string text = formatted("{} : {}\n", rule.target, join(paths, " \\\n    "));
  for (size_t i = 1; rule.with_phony_targets && i < paths.size(); ++i) text += formatted("\n{}:\n", paths[i]);
  return text;
}

Words prerequisites_in(std::string_view rules) {
  Words paths(1);
  for (size_t i = std::min(rules.find(':'), rules.size()) + 1; i < rules.size() && rules[i] != '\n'; ++i) {
    const std::string_view pair = rules.substr(i, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      paths.back() += rules[++i];
    } else if (pair == "\\\n" || rules[i] == ' ') {
      i += rules[i] == ' ' ? 0 : 1;
      paths.emplace_back();
    } else {
      paths.back() += rules[i];
    }
  }
  std::erase(paths, "");
  return paths;
}

}  // namespace cuweld::plan
