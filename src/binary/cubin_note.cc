#include "binary/cubin_note.h"

#include <elf.h>

#include <array>
#include <cstring>
#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "base/text.h"

namespace cuweld::binary {
namespace {

constexpr uint64_t largest_alignment = 1 << 16;

template <class T>
std::optional<std::vector<T>> table_at(std::string_view file, uint64_t offset, uint64_t count) {
  if (offset > file.size() || count * sizeof(T) > file.size() - offset) return std::nullopt;
  std::vector<T> table(count);
  if (count > 0) std::memcpy(table.data(), file.data() + offset, count * sizeof(T));
  return table;
}

template <class T>
std::string_view bytes_of(const std::vector<T>& table) {
  return {reinterpret_cast<const char*>(table.data()), table.size() * sizeof(T)};
}

uint64_t aligned(uint64_t offset, uint64_t alignment) {
  return alignment > 1 ? (offset + alignment - 1) / alignment * alignment : offset;
}

// Shared and global memory have types of their own in relocatable cubins, and no bytes in the file.
uint64_t stored_size(const Elf64_Shdr& section) {
  constexpr std::array<uint32_t, 4> without_bytes{SHT_NOBITS, SHT_LOPROC + 7, SHT_LOPROC + 9, SHT_LOPROC + 10};
  return has_element(without_bytes, section.sh_type) ? 0 : section.sh_size;
}

// The options are the note's last string.
std::optional<std::string> shortened_note(std::string_view note, std::string_view option) {
  auto header = table_at<Elf64_Nhdr>(note, 0, 1);
  if (!header) return std::nullopt;
  const uint64_t start = sizeof(Elf64_Nhdr) + aligned(header->front().n_namesz, 4);
  if (start + header->front().n_descsz != note.size()) return std::nullopt;
  std::string text = replace_all(note.substr(0, note.find_last_not_of('\0') + 1), option, "");
  text.resize(aligned(text.size() + 1, 4), '\0');
  if (text.size() < start) return std::nullopt;
  header->front().n_descsz = text.size() - start;
  return text.replace(0, sizeof(Elf64_Nhdr), bytes_of(*header));
}

// Old offsets to new ones. An offset that has gone two ways cannot be answered.
struct Moves {
  std::map<uint64_t, std::set<uint64_t>> starts;
  std::map<uint64_t, std::set<uint64_t>> ends;

  bool apply_to(Elf64_Phdr& segment) {
    const auto& start = starts[segment.p_offset];
    const auto& end = segment.p_filesz == 0 ? start : ends[segment.p_offset + segment.p_filesz];
    if (start.size() != 1 || end.size() != 1) return false;
    const uint64_t size = *end.begin() - *start.begin();
    segment.p_memsz += size - segment.p_filesz;
    segment.p_filesz = size;
    segment.p_offset = *start.begin();
    return true;
  }
};

// Appends the sections behind the note, packed as ptxas packs them. Returns where they ended in the old file.
std::optional<uint64_t> repack(std::string_view cubin, std::span<Elf64_Shdr> sections, uint64_t old_end,
                               std::string& result, Moves& moves) {
  std::map<std::pair<uint64_t, uint64_t>, uint64_t> placed;
  for (auto& section : sections) {
    const uint64_t old_offset = section.sh_offset;
    const uint64_t size = stored_size(section);
    if (const auto twin = placed.find({old_offset, size}); size > 0 && twin != placed.end()) {
      section.sh_offset = twin->second;  // From sm_100 on, two sections may share their bytes.
      continue;
    }
    if (section.sh_addralign > largest_alignment || old_offset != aligned(old_end, section.sh_addralign) ||
        old_offset > cubin.size() || size > cubin.size() - old_offset) {
      return std::nullopt;
    }
    section.sh_offset = placed[{old_offset, size}] = aligned(result.size(), section.sh_addralign);
    result.resize(section.sh_offset, '\0');
    result += cubin.substr(old_offset, size);
    old_end = old_offset + size;
    if ((section.sh_flags & SHF_ALLOC) == 0) continue;
    moves.starts[old_offset].insert(section.sh_offset);
    moves.ends[old_end].insert(result.size());
  }
  return old_end;
}

}  // namespace

std::optional<std::string> without_noted_option(std::string_view cubin, std::string_view option) {
  const size_t found = find_in(cubin, option);
  if (found == std::string_view::npos) return std::string(cubin);
  auto headers = table_at<Elf64_Ehdr>(cubin, 0, 1);
  if (!headers || contains(cubin.substr(found + 1), option)) return std::nullopt;
  Elf64_Ehdr& header = headers->front();
  auto sections = table_at<Elf64_Shdr>(cubin, header.e_shoff, header.e_shnum);
  auto segments = table_at<Elf64_Phdr>(cubin, header.e_phoff, header.e_phnum);
  if (!sections || !segments) return std::nullopt;
  const auto note = std::ranges::find_if(*sections, [&](const Elf64_Shdr& section) {
    return section.sh_type == SHT_NOTE && section.sh_offset <= found && found - section.sh_offset < section.sh_size;
  });
  if (note == sections->end() || note->sh_offset < sizeof header) return std::nullopt;
  const auto is_before_note = [&](const Elf64_Shdr& section) { return section.sh_offset <= note->sh_offset; };
  const auto new_note = shortened_note(cubin.substr(note->sh_offset, note->sh_size), option);
  if (!new_note || !std::all_of(sections->begin(), note, is_before_note)) return std::nullopt;

  std::string result = std::string(cubin.substr(0, note->sh_offset)) + *new_note;
  Moves moves;
  const uint64_t note_end = note->sh_offset + std::exchange(note->sh_size, new_note->size());
  const auto old_end = repack(cubin, {note + 1, sections->end()}, note_end, result, moves);
  const uint64_t old_segments = header.e_shoff + bytes_of(*sections).size();
  if (!old_end || header.e_shoff != aligned(*old_end, 8) || old_segments + bytes_of(*segments).size() != cubin.size()) {
    return std::nullopt;
  }
  header.e_shoff = aligned(result.size(), 8);
  result.resize(header.e_shoff, '\0');
  result += bytes_of(*sections);
  if (!segments->empty()) header.e_phoff = result.size();
  moves.starts[old_segments] = {result.size()};
  moves.ends[cubin.size()] = {result.size() + bytes_of(*segments).size()};
  for (auto& segment : *segments) {
    if (!moves.apply_to(segment)) return std::nullopt;
  }
  result += bytes_of(*segments);
  return result.replace(0, sizeof header, bytes_of(*headers));
}

}  // namespace cuweld::binary
