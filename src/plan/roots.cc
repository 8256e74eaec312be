#include "plan/roots.h"

#include "base/text.h"

namespace cuweld::plan {
namespace {

constexpr char checkout_mark = '\x01';
constexpr char build_mark = '\x02';

}  // namespace

Roots::Roots(const Path& checkout, const Path& build) {
  if (checkout.has_relative_path()) roots_.push_back({.path = checkout, .mark = checkout_mark});
  if (build.has_relative_path() && build != checkout) roots_.push_back({.path = build, .mark = build_mark});
  std::ranges::sort(roots_, std::greater{}, [](const Root& root) { return root.path.size(); });
}

std::string Roots::portable_path(std::string_view path) const {
  for (const auto& root : roots_) {
    if (!path.starts_with(root.path)) continue;
    const std::string_view rest = path.substr(root.path.size());
    if (rest.empty() || rest.starts_with('/')) return root.mark + std::string(rest);
  }
  return std::string(path);
}

std::string Roots::portable_text(std::string_view text) const {
  std::string portable(text);
  for (const auto& root : roots_) portable = replace_all(portable, root.path + '/', std::string{root.mark, '/'});
  return portable;
}

std::string Roots::local(std::string_view text) const {
  std::string result(text);
  for (const auto& root : roots_) {
    if (result.find(root.mark) != std::string::npos) result = replace_all(result, {&root.mark, 1}, root.path);
  }
  return result;
}

std::string Roots::relative_name(const Path& absolute) const {
  std::string name = portable_path(absolute.native());
  if (name.size() > 2 && name[0] == checkout_mark) return name.substr(2);
  return name.starts_with(build_mark) ? "<build>" + name.substr(1) : name;
}

bool Roots::mentioned_in(std::string_view text) const {
  return std::ranges::any_of(roots_, [&](const Root& root) { return contains(text, root.path); });
}

bool Roots::are_plain() const {
  const auto is_escaped = [](char c) { return c < ' ' || c > '~' || c == '"' || c == '\\'; };
  return std::ranges::none_of(roots_, [&](const Root& root) { return std::ranges::any_of(root.path, is_escaped); });
}

std::string Roots::spelled() const {
  std::string text;
  for (const auto& root : roots_) text += root.path + '\n';
  return text;
}

}  // namespace cuweld::plan
