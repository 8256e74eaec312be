#include "kernels/names.h"

#include <algorithm>
#include <stdexcept>

#include "base/text.h"

// From libiberty, whose header clashes with the C library's. Unlike __cxa_demangle, it takes long names.
extern "C" int cplus_demangle_v3_callback(const char* mangled, int options, void (*emit)(const char*, size_t, void*),
                                          void* target);

namespace cuweld::kernels {
namespace {

constexpr int with_parameters_and_any_length = 1 | 2 | (1 << 18);
// The demangler works on the stack, and back-references can double a name at every step.
constexpr size_t mangled_name_limit = 16'384;
constexpr size_t demangled_name_limit = 262'144;
constexpr std::string_view anonymous_namespace = "(anonymous namespace)::";

// nvcc writes __nv_static_LENGTH_MODULE_NAME, and clang NAME__static__HASH or NAME__intern__HASH.
std::string_view without_file_marks(std::string_view mangled) {
  constexpr std::string_view prefix = "__nv_static_";
  if (mangled.starts_with(prefix)) {
    const size_t end = std::min(mangled.find('_', prefix.size()), mangled.size());
    const auto length = parse_number<uint16_t>(mangled.substr(prefix.size(), end - prefix.size()));
    if (length && end + *length + 2 < mangled.size()) mangled.remove_prefix(end + *length + 2);
  }
  return mangled.substr(0, std::min(mangled.find("__static__", 1), mangled.find("__intern__", 1)));
}

void append_demangled(const char* text, size_t size, void* target) {
  auto& name = *static_cast<std::string*>(target);
  if (name.size() + size > demangled_name_limit) throw std::length_error("name");
  name.append(text, size);
}

// Drops each "NAME::" that `unwanted` picks.
template <class Predicate>
std::string without_scopes(std::string_view name, const Predicate& unwanted) {
  std::string kept;
  for (size_t at = 0; at < name.size();) {
    size_t end = at;
    while (end < name.size() && is_identifier_char(name[end])) ++end;
    if (end > at && name.substr(end).starts_with("::") && unwanted(name.substr(at, end - at))) {
      at = end + 2;
    } else {
      end = std::max(end, at + 1);
      kept += name.substr(at, end - at);
      at = end;
    }
  }
  return kept;
}

std::string_view without_parameters(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  int depth = 0;
  for (size_t i = name.size(); name.ends_with(')') && i-- > 0;) {
    depth += static_cast<int>(name[i] == ')') - static_cast<int>(name[i] == '(');
    if (depth == 0) return name.substr(0, i);
  }
  return name;
}

// Template arguments that lie deeper than `depth` become `mark`.
std::string folded(std::string_view name, int depth, std::string_view mark) {
  std::string kept;
  int level = 0;
  for (const char c : name) {
    if (c == '<' && ++level == depth + 1) kept += mark;
    if (level <= depth) kept += c;
    if (c == '>' && level > 0) --level;
  }
  return kept;
}

std::string unqualified(std::string_view name) {
  return without_scopes(replace_all(name, anonymous_namespace, ""), [](std::string_view) { return true; });
}

}  // namespace

std::string demangled(std::string_view mangled) {
  const std::string plain(without_file_marks(mangled));
  if (!plain.starts_with("_Z") || plain.size() > mangled_name_limit) return printable(plain);
  try {
    std::string name;
    const bool read =
        cplus_demangle_v3_callback(plain.c_str(), with_parameters_and_any_length, append_demangled, &name) != 0;
    return printable(read ? name : plain);
  } catch (const std::length_error&) {
    return printable(plain);
  }
}

std::string stable_name(std::string_view name) {
  return without_scopes(name, [](std::string_view scope) {
    const bool versioned = scope.starts_with("THRUST_") || scope.starts_with("CUB_") || scope.starts_with("_V_");
    return scope.starts_with("_INTERNAL_") || (versioned && (contains(scope, "_SM_") || scope.ends_with("_NS")));
  });
}

std::string shortened(std::string_view name, size_t width) {
  std::string stable = stable_name(name.starts_with("void ") ? name.substr(5) : name);
  if (stable.size() <= width) return stable;
  const std::string_view qualified = without_parameters(stable);
  if (qualified.size() <= width) return std::string(qualified);
  const std::string bare = replace_all(unqualified(qualified), " >", ">");
  std::string text = bare;
  for (int depth = 3; depth > 0 && text.size() > width; --depth) text = folded(bare, depth, "<...>");
  if (text.size() <= width) return text;
  // The last template arguments often tell instances apart.
  const size_t tail = width / 4;
  return text.substr(0, width - tail - 3) + "..." + text.substr(text.size() - tail);
}

bool glob_matches(std::string_view pattern, std::string_view text) {
  size_t p = 0;
  size_t star = std::string_view::npos;
  size_t resume = 0;
  for (size_t t = 0; t < text.size();) {
    if (p < pattern.size() && pattern[p] == '*') {
      star = ++p;
      resume = t;
    } else if (p < pattern.size() && (pattern[p] == '?' || pattern[p] == text[t])) {
      ++p;
      ++t;
    } else if (star != std::string_view::npos) {
      p = star;
      t = ++resume;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', p) == std::string_view::npos;
}

bool name_matches(std::string_view pattern, std::string_view name) {
  const std::string stable = replace_all(stable_name(name), anonymous_namespace, "");
  const std::string_view whole = stable.starts_with("void ") ? std::string_view(stable).substr(5) : stable;
  const std::string_view head = without_parameters(whole);
  const std::string plain = folded(head, 0, "");
  const size_t scope_end = head.substr(0, head.find('<')).rfind("::");
  // A wildcard must not reach into the parameters unless the pattern has some: *sort* is no kernel of a sort_key.
  const bool with_parameters = contains(pattern, "(");
  if (with_parameters && glob_matches(pattern, name)) return true;
  for (size_t from = 0;; from = head.find("::", from) + 2) {
    if (glob_matches(pattern, (with_parameters ? whole : head).substr(from))) return true;
    if (from <= plain.size() && glob_matches(pattern, std::string_view(plain).substr(from))) return true;
    if (scope_end == std::string_view::npos || head.find("::", from) > scope_end) return false;
  }
}

std::string printable(std::string_view text) {
  std::string shown(text);
  std::ranges::replace_if(shown, [](char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; }, '?');
  return shown;
}

}  // namespace cuweld::kernels
