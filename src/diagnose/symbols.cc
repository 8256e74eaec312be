#include "diagnose/symbols.h"

#include "binary/archive.h"
#include "binary/images.h"
#include "diagnose/sources.h"
#include "kernels/names.h"

namespace cuweld::diagnose {
namespace {

bool is_linkable(const Path& file) {
  const std::string name = file.filename();
  return name.ends_with(".o") || name.ends_with(".a") || name.ends_with(".so");
}

void add_definitions(std::vector<Definition>& found, binary::Bytes bytes, const std::string& file, const Words& names) {
  const auto elf = binary::Elf::parse(bytes);
  if (!elf) return;
  const bool has_device_code = elf->find_section(binary::linked_fatbin_section) != nullptr ||
                               elf->find_section(binary::relocatable_fatbin_section) != nullptr;
  for (const auto& symbol : elf->symbols()) {
    const auto occurs = [&](const std::string& name) { return contains(symbol.name, name); };
    if (!symbol.defined || !std::ranges::any_of(names, occurs)) continue;
    const std::string readable = kernels::demangled(symbol.name);
    if (!has_element(names, base_name(readable))) continue;
    found.push_back({.symbol = std::string(symbol.name),
                     .readable = readable,
                     .file = file,
                     .exported = symbol.binding != binary::Symbol::Binding::local,
                     .beside_device_code = has_device_code});
  }
}

}  // namespace

std::string base_name(std::string_view readable) {
  std::string name;
  int depth = 0;
  bool in_word = false;
  for (const char c : readable) {
    if (c == '(' && depth == 0) break;
    depth += static_cast<int>(c == '<' || c == '[') - static_cast<int>(c == '>' || c == ']');
    const bool continues = depth == 0 && is_identifier_char(c);
    if (continues && !in_word) name.clear();
    if (continues) name += c;
    in_word = continues;
  }
  return name;
}

std::vector<Definition> find_definitions(const Path& folder, const Words& base_names) {
  std::vector<Definition> found;
  if (base_names.empty()) return found;
  for (const auto& path : files_under(folder, is_linkable)) {
    const auto file = os::MappedFile::open(path);
    if (!file) continue;
    const std::string name = path.lexically_relative(folder);
    if (!binary::is_archive(file->bytes())) {
      add_definitions(found, file->bytes(), name, base_names);
    } else if (const auto archive = binary::parse_archive(file->bytes())) {
      for (const auto& member : archive->members) {
        add_definitions(found, member.data, formatted("{}({})", name, member.name), base_names);
      }
    }
  }
  return found;
}

bool library_exports(const Path& library, std::string_view symbol) {
  const auto file = os::MappedFile::open(library);
  if (!file) return false;
  if (binary::is_archive(file->bytes())) {
    const auto archive = binary::parse_archive(file->bytes());
    const auto offers = [&](const binary::IndexedSymbol& indexed) { return indexed.name == symbol; };
    return archive && std::ranges::any_of(binary::indexed_symbols(*archive), offers);
  }
  const auto elf = binary::Elf::parse(file->bytes());
  const auto offers = [&](const binary::Symbol& dynamic) { return dynamic.defined && dynamic.name == symbol; };
  return elf && std::ranges::any_of(elf->dynamic_symbols(), offers);
}

}  // namespace cuweld::diagnose
