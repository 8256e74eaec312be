#include "binary/host_lto.h"

#include <algorithm>

namespace cuweld::binary {
namespace {

enum LtoSymbolKind : uint8_t { strong_definition, weak_definition, strong_reference, weak_reference };
// The kind, the visibility, a size and a slot follow the two names.
constexpr size_t lto_symbol_tail = 1 + 1 + 8 + 4;

bool is_lto_symbol_table(const Section& section) { return section.name.starts_with(".gnu.lto_.symtab"); }

}  // namespace

bool is_llvm_bitcode(Bytes bytes) { return bytes.starts_with("BC\xc0\xde"); }

bool is_slim_lto(const Elf& object) {
  if (std::ranges::none_of(object.sections(), is_lto_symbol_table)) return false;
  return std::ranges::any_of(object.symbols(), [](const Symbol& symbol) { return symbol.name == "__gnu_lto_slim"; });
}

std::vector<Symbol> lto_symbols(const Elf& object) {
  std::vector<Symbol> symbols;
  const char* read_up_to = nullptr;
  for (const auto& section : object.sections()) {
    if (!is_lto_symbol_table(section) || section.data.data() < read_up_to) continue;
    read_up_to = section.data.data() + section.data.size();
    for (size_t at = 0; at < section.data.size(); at += lto_symbol_tail) {
      const auto name = text_at(section.data, at);
      at += name.size() + 1;
      at += text_at(section.data, at).size() + 1;
      const auto kind = read_at<uint8_t>(section.data, at);
      if (!kind) break;
      const bool weak = *kind == weak_definition || *kind == weak_reference;
      symbols.push_back({.name = name,
                         .binding = weak ? Symbol::Binding::weak : Symbol::Binding::global,
                         .defined = *kind != strong_reference && *kind != weak_reference});
    }
  }
  return symbols;
}

}  // namespace cuweld::binary
