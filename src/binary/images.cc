#include "binary/images.h"

#include "base/text.h"

namespace cuweld::binary {

flags::Architecture cubin_target(const Elf& cubin) {
  const auto variant = [](bool specific) {
    return specific ? flags::Architecture::Variant::specific : flags::Architecture::Variant::plain;
  };
  // Version 8 of the format moved the number up a byte, and the mark of a target such as sm_90a into a section.
  const uint32_t bits = cubin.flags();
  if (cubin.abi_version() < 8) return {static_cast<int>(bits & 0xffU), variant((bits & 0x800U) != 0)};
  constexpr Bytes specific_mark("\x02\x09\x01\x00", 4);
  const Section* traits = cubin.find_section(".nv.compat");
  const bool marked = traits != nullptr && contains(traits->data, specific_mark);
  return {static_cast<int>(bits >> 8U & 0xffU), variant(marked || (bits & 8U) != 0)};
}

Result<std::vector<Image>> embedded_images(Bytes elf_file, const Progress& progress) {
  CUWELD_TRY(const Elf elf, Elf::parse(elf_file));
  std::vector<Image> images;
  if (elf.machine() == Elf::Machine::cuda) {
    images.push_back({.kind = Image::Kind::cubin,
                      .target = cubin_target(elf),
                      .relocatable = elf.type() == Elf::Type::object,
                      .stored = elf_file,
                      .unpacked_size = elf_file.size()});
    return images;
  }
  uint64_t bytes_read = 0;
  for (const auto& section : elf.sections()) {
    const bool offload = section.name == clang_offload_section;
    if (!offload && section.name != linked_fatbin_section && section.name != relocatable_fatbin_section) continue;
    bytes_read += section.data.size();
    if (bytes_read > elf_file.size()) return fail("it is damaged: its sections of device code overlap");
    CUWELD_TRY(auto found, offload ? offload_images(section.data) : fatbin_images(section.data, progress));
    for (auto& image : found) image.relocatable = section.name != linked_fatbin_section;
    append(images, found);
  }
  return images;
}

}  // namespace cuweld::binary
