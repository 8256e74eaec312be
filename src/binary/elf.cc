#include "binary/elf.h"

#include <algorithm>
#include <array>

namespace cuweld::binary {
namespace {

struct FileHeader {
  std::array<uint8_t, 16> identity;
  uint16_t type, machine;
  uint32_t version;
  uint64_t entry, segments_offset, sections_offset;
  uint32_t flags;
  uint16_t size, segment_size, segment_count, section_size, section_count, names_index;
};

struct SectionHeader {
  uint32_t name, type;
  uint64_t flags, address, offset, size;
  uint32_t link, info;
  uint64_t alignment, entry_size;
};

struct SymbolEntry {
  uint32_t name;
  uint8_t info, other;
  uint16_t section;
  uint64_t value, size;
};

struct RelocationEntry {
  uint64_t offset;
  uint32_t type, symbol;
  int64_t addend;
};

enum SectionType : uint32_t {
  inactive_section = 0,
  symbol_table = 2,
  relocations_with_addends = 4,
  no_bits = 8,
  dynamic_symbol_table = 11,
  extended_indices = 18,
  first_processor_type = 0x70000000,
};
constexpr uint16_t first_reserved_index = 0xff00;
constexpr uint16_t index_is_elsewhere = 0xffff;
// Past this, names that overlap would let a small file cost quadratic time.
constexpr uint64_t name_bytes_per_table_byte = 256;

struct SectionTable {
  FileHeader file;
  Bytes headers;
  Bytes names;
};

Result<SectionTable> read_section_table(Bytes bytes) {
  if (!is_elf(bytes)) return fail("it is not an ELF file");
  const auto file = read_at<FileHeader>(bytes, 0);
  if (!file) return fail("it is truncated: its ELF header is incomplete");
  if (file->identity[4] != 2 || file->identity[5] != 1) return fail("it is not a 64-bit little-endian ELF file");
  if (file->sections_offset == 0) return SectionTable{*file};
  if (file->section_size != sizeof(SectionHeader)) return fail("it is damaged: its section headers have a wrong size");

  // Numbers too large for the file's header stand in the first section's.
  const auto first = read_at<SectionHeader>(bytes, file->sections_offset);
  const uint64_t count = first && file->section_count == 0 ? first->size : file->section_count;
  const auto headers = first && count <= bytes.size() / sizeof(SectionHeader)
                           ? slice(bytes, file->sections_offset, count * sizeof(SectionHeader))
                           : std::nullopt;
  if (!headers) return fail("it is truncated: its section table lies past its end");
  const uint64_t names_index = file->names_index == index_is_elsewhere ? first->link : file->names_index;
  const auto names_header = read_at<SectionHeader>(*headers, names_index * sizeof(SectionHeader));
  const auto names = names_header ? slice(bytes, names_header->offset, names_header->size) : std::nullopt;
  if (!names) return fail("it is truncated or damaged: its section names lie past its end");
  return SectionTable{*file, *headers, *names};
}

Symbol::Binding binding_of(uint8_t info) {
  const unsigned binding = info >> 4U;
  if (binding == 0) return Symbol::Binding::local;
  return binding == 1 ? Symbol::Binding::global : Symbol::Binding::weak;
}

}  // namespace

bool is_elf(Bytes bytes) { return bytes.starts_with("\177ELF"); }

Bytes section_name_table(Bytes bytes) {
  const auto table = read_section_table(bytes);
  return table ? table->names : Bytes{};
}

Result<Elf> Elf::parse(Bytes bytes) {
  CUWELD_TRY(const SectionTable table, read_section_table(bytes));
  Elf elf;
  elf.type_ = static_cast<Type>(table.file.type);
  elf.machine_ = static_cast<Machine>(table.file.machine);
  elf.flags_ = table.file.flags;
  elf.abi_version_ = table.file.identity[8];
  elf.sections_.reserve(table.headers.size() / sizeof(SectionHeader));
  uint64_t name_bytes = 0;
  for (size_t at = 0; at < table.headers.size(); at += sizeof(SectionHeader)) {
    const auto header = *read_at<SectionHeader>(table.headers, at);
    Section section{text_at(table.names, header.name),
                    header.type,
                    header.flags,
                    header.address,
                    header.size,
                    header.link,
                    header.info};
    name_bytes += section.name.size();
    if (name_bytes > bytes.size() * name_bytes_per_table_byte) return fail("it is damaged: its section names overlap");
    if (header.type != no_bits && header.type != inactive_section) {
      const auto data = slice(bytes, header.offset, header.size);
      // A cubin has section types of its own for memory that takes no room.
      const bool may_be_empty = elf.machine_ == Machine::cuda && header.type >= first_processor_type;
      if (!data && !may_be_empty) return fail("it is truncated: section {} lies past its end", elf.sections_.size());
      section.data = data.value_or(Bytes{});
    }
    elf.sections_.push_back(section);
  }
  return elf;
}

const Section* Elf::find_section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? nullptr : &*found;
}

std::vector<Symbol> Elf::symbols() const { return symbols_of_type(symbol_table); }
std::vector<Symbol> Elf::dynamic_symbols() const { return symbols_of_type(dynamic_symbol_table); }

std::vector<Symbol> Elf::symbols_of_type(uint32_t section_type) const {
  const auto table = std::ranges::find(sections_, section_type, &Section::type);
  if (table == sections_.end() || table->link >= sections_.size()) return {};
  const Bytes names = sections_[table->link].data;
  const auto extended = std::ranges::find(sections_, uint32_t{extended_indices}, &Section::type);
  const Bytes wide_indices = extended == sections_.end() ? Bytes{} : extended->data;

  std::vector<Symbol> symbols;
  symbols.reserve(table->data.size() / sizeof(SymbolEntry));
  uint64_t name_bytes = 0;
  while (const auto entry = read_at<SymbolEntry>(table->data, symbols.size() * sizeof(SymbolEntry))) {
    uint32_t section = entry->section < first_reserved_index ? entry->section : 0;
    if (entry->section == index_is_elsewhere) section = read_at<uint32_t>(wide_indices, symbols.size() * 4).value_or(0);
    symbols.push_back({.name = text_at(names, entry->name),
                       .binding = binding_of(entry->info),
                       .defined = entry->section != 0,
                       .kind = static_cast<Symbol::Kind>(entry->info & 0xfU),
                       .other = entry->other,
                       .section = section < sections_.size() ? section : 0,
                       .value = entry->value,
                       .size = entry->size});
    name_bytes += symbols.back().name.size();
    if (name_bytes > (names.size() + table->data.size()) * name_bytes_per_table_byte) return {};
  }
  return symbols;
}

std::vector<Relocation> Elf::relocations() const {
  std::vector<Relocation> found;
  const char* read_up_to = nullptr;
  for (const auto& section : sections_) {
    if (section.type != relocations_with_addends || section.data.data() < read_up_to) continue;
    read_up_to = section.data.data() + section.data.size();
    for (size_t at = 0; const auto entry = read_at<RelocationEntry>(section.data, at); at += sizeof(RelocationEntry)) {
      found.push_back({entry->type, entry->symbol});
    }
  }
  return found;
}

}  // namespace cuweld::binary
