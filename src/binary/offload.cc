// LLVM's offload binaries, in which clang keeps separable device code until the link.
#include "base/text.h"
#include "binary/images.h"

namespace cuweld::binary {
namespace {

constexpr std::string_view offload_magic = "\x10\xff\x10\xad";
constexpr uint64_t offload_property_limit = 64;

struct OffloadHeader {
  uint32_t magic, version;
  uint64_t size, entry_offset, entry_size;
};

struct OffloadEntry {
  uint16_t image_kind, offload_kind;
  uint32_t flags;
  uint64_t properties_offset, property_count, image_offset, image_size;
};

struct OffloadProperty {
  uint64_t key, value;
};

// Nothing for the code of other makers' devices.
std::optional<flags::Architecture> offload_target(Bytes binary, const OffloadEntry& entry) {
  for (uint64_t i = 0; i < std::min(entry.property_count, offload_property_limit); ++i) {
    const auto property = read_at<OffloadProperty>(binary, entry.properties_offset + i * sizeof(OffloadProperty));
    if (!property || text_at(binary, property->key) != "arch") continue;
    return flags::parse_architecture(text_at(binary, property->value).substr(0, 16));
  }
  return std::nullopt;
}

Image::Kind offload_kind(uint16_t kind) {
  if (kind == 1 || kind == 3) return Image::Kind::cubin;
  if (kind == 2) return Image::Kind::link_time_ir;
  return kind == 5 ? Image::Kind::ptx : Image::Kind::other;
}

}  // namespace

Result<std::vector<Image>> offload_images(Bytes bytes) {
  std::vector<Image> images;
  for (size_t at = 0; (at = bytes.find_first_not_of('\0', at)) != Bytes::npos;) {
    const auto header = bytes.substr(at).starts_with(offload_magic) ? read_at<OffloadHeader>(bytes, at) : std::nullopt;
    const auto binary = header ? slice(bytes, at, header->size) : std::nullopt;
    const auto entry = binary ? read_at<OffloadEntry>(*binary, header->entry_offset) : std::nullopt;
    const auto data = entry ? slice(*binary, entry->image_offset, entry->image_size) : std::nullopt;
    if (!data) return fail("it is truncated or damaged: an image lies outside its offload section");
    if (const auto target = offload_target(*binary, *entry)) {
      images.push_back({.kind = offload_kind(entry->image_kind),
                        .target = *target,
                        .relocatable = true,
                        .debug = contains(section_name_table(*data), ".debug_info"),
                        .stored = *data,
                        .unpacked_size = data->size()});
    }
    at += binary->size();
  }
  return images;
}

}  // namespace cuweld::binary
