#include <toml++/toml.h>

#include <algorithm>

#include "kernels/budget.h"
#include "os/files.h"

namespace cuweld::kernels {
namespace {

// toml++ recurses once for each part of a dotted key.
constexpr ptrdiff_t dots_in_a_line_limit = 1000;

Result<uint64_t> whole_number(const toml::node& value, int64_t least, int64_t most) {
  const auto number = value.value_exact<int64_t>();
  if (!number || *number < least || *number > most) return fail("must be a whole number from {} to {}", least, most);
  return *number;
}

Result<std::string> some_text(const toml::node& value) {
  const auto text = value.value_exact<std::string>();
  if (!text || text->empty()) return fail("must be a string in quotes, and not empty");
  return *text;
}

Result<double> percentage(const toml::node& value) {
  std::optional<double> number = value.is_number() ? value.value<double>() : std::nullopt;
  if (const auto text = value.value_exact<std::string>(); text && text->ends_with('%')) {
    number = parse_number<double>(trim(std::string_view(*text).substr(0, text->size() - 1)));
  } else if (number && *number > 0 && *number <= 1) {
    return fail("is in percent: write {:g} for {:g}%", *number * 100, *number * 100);
  }
  if (number && *number >= 0 && *number <= 100) return *number;
  return fail("must be a percentage from 0 to 100");
}

Result<> read_architectures(const toml::node& value, Budget& budget) {
  std::vector<const toml::node*> items{&value};
  if (const auto* list = value.as_array(); list != nullptr && !list->empty()) {
    items.clear();
    for (const auto& item : *list) items.push_back(&item);
  }
  for (const auto* item : items) {
    const auto number = item->value_exact<int64_t>();
    const std::string text = number ? std::to_string(*number) : item->value_exact<std::string>().value_or("");
    const auto choices = flags::parse_choices(text);
    if (!choices || choices->empty()) return fail("must be an architecture such as \"sm_86\", or a list of them");
    for (const auto& choice : *choices) budget.architectures.push_back(choice.architecture);
  }
  return {};
}

Result<> read_setting(std::string_view key, const toml::node& value, const Path& file, Budget& budget) {
  constexpr int64_t most_bytes = int64_t{1} << 32U;
  if (key == "kernel") {
    CUWELD_TRY(budget.pattern, some_text(value));
  } else if (key == "arch") {
    return read_architectures(value, budget);
  } else if (key == "max_registers") {
    CUWELD_TRY(budget.max_registers, whole_number(value, 1, 255));
  } else if (key == "max_shared") {
    CUWELD_TRY(budget.max_shared, whole_number(value, 0, most_bytes));
  } else if (key == "max_stack") {
    CUWELD_TRY(budget.max_stack, whole_number(value, 0, most_bytes));
  } else if (key == "no_spills") {
    if (!value.is_boolean()) return fail("must be true or false");
    budget.no_spills = value.value_or(false);
  } else if (key == "min_occupancy") {
    CUWELD_TRY(budget.min_occupancy, percentage(value));
  } else if (key == "block_size") {
    CUWELD_TRY(budget.launch.block_size, whole_number(value, 1, largest_block));
  } else if (key == "dynamic_shared") {
    CUWELD_TRY(budget.launch.dynamic_shared, whole_number(value, 0, most_bytes));
  } else if (key == "no_worse_than") {
    CUWELD_TRY(const auto name, some_text(value));
    budget.baseline = file.parent_path() / name;
  } else {
    const Words keys{"kernel",    "arch",          "max_registers", "max_shared",     "max_stack",
                     "no_spills", "min_occupancy", "block_size",    "dynamic_shared", "no_worse_than"};
    const auto near = nearest(key, keys);
    return fail("is no setting of a budget; {}", near ? "did you mean " + *near + "?" : "they are " + join(keys, ", "));
  }
  return {};
}

Result<Budget> read_budget(const toml::node& node, const Path& file) {
  Budget budget{.origin = formatted("{}:{}", file, node.source().begin.line)};
  if (!node.is_table()) return fail("{}: a budget is a table that starts with [[budget]]", budget.origin);
  for (const auto& [key, value] : *node.as_table()) {
    const auto read = read_setting(key.str(), value, file, budget);
    if (!read) return fail("{}:{}: {} {}", file, value.source().begin.line, key.str(), read.error().message);
  }
  const bool limits = budget.max_registers || budget.max_shared || budget.max_stack || budget.min_occupancy ||
                      node.as_table()->contains("no_spills") || !budget.baseline.empty();
  if (!limits) return fail("{}: this budget sets no limit, such as max_registers or no_spills", budget.origin);
  return budget;
}

Result<toml::table> parse_settings(std::string_view text, const Path& file) {
  if (contains(text, std::string_view("\0", 1))) return fail("{}:1: it is UTF-16 or not text; save it as UTF-8", file);
  const auto lines = lines_of(text);
  for (size_t i = 0; i < lines.size(); ++i) {
    if (std::ranges::count(lines[i], '.') > dots_in_a_line_limit) {
      return fail("{}:{}: a line may have at most {} dots", file, i + 1, dots_in_a_line_limit);
    }
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    return fail("{}:{}: {}", file, error.source().begin.line, error.description());
  }
}

}  // namespace

Result<std::vector<Budget>> parse_budgets(std::string_view text, const Path& file) {
  CUWELD_TRY(const auto settings, parse_settings(text, file));
  // Passing over a slip of this name would switch the budgets off without a word.
  for (const auto& [key, value] : settings) {
    if (key.str() == "budget" || !lower_case(key.str()).starts_with("budget")) continue;
    return fail("{}:{}: there is no table {}; did you mean [[budget]]?", file, value.source().begin.line, key.str());
  }
  std::vector<const toml::node*> nodes;
  if (const auto* list = settings["budget"].as_array()) {
    for (const auto& node : *list) nodes.push_back(&node);
  } else if (settings.contains("budget")) {
    nodes.push_back(settings.get("budget"));
  }
  std::vector<Budget> budgets;
  for (const auto* node : nodes) {
    CUWELD_TRY(auto budget, read_budget(*node, file));
    budgets.push_back(std::move(budget));
  }
  return budgets;
}

Result<std::vector<Budget>> read_budgets(const Path& file) {
  CUWELD_TRY(const auto text, os::read_file(file, budget_file_limit));
  return parse_budgets(text, file);
}

}  // namespace cuweld::kernels
