// NVIDIA's container of images. Its layout is not documented; this is what CUDA 12 and 13 write.
#include <lz4.h>
#include <zstd.h>

#include "base/text.h"
#include "binary/images.h"

namespace cuweld::binary {
namespace {

constexpr std::string_view fatbin_magic = "\x50\xed\x55\xba";

struct FatbinHeader {
  uint32_t magic;
  uint16_t version, header_size;
  uint64_t size;
};

struct FatbinEntry {
  uint16_t kind, version;
  uint32_t header_size;
  uint64_t size;
  uint32_t packed_size, options_offset;
  uint16_t minor, major;
  uint32_t target, name_offset, name_size;
  uint64_t flags, key, unpacked_size;
};

enum FatbinFlag : uint64_t {
  debug_flag = 0x2,
  lz4_flag = 0x2000,
  zstd_flag = 0x8000,
  specific_flag = 0x100000,
  family_flag = 0x200000,
};

Image::Kind fatbin_kind(uint16_t kind) {
  if (kind == 1) return Image::Kind::ptx;
  if (kind == 2) return Image::Kind::cubin;
  return kind == 8 ? Image::Kind::link_time_ir : Image::Kind::other;
}

Image image_of(const FatbinEntry& entry, Bytes header, Bytes payload) {
  Image image{.kind = fatbin_kind(entry.kind),
              .target = {static_cast<int>(entry.target & 0xffffU)},
              .debug = (entry.flags & debug_flag) != 0,
              .source = text_at(slice(header, entry.name_offset, entry.name_size).value_or(""), 0),
              .stored = payload,
              .unpacked_size = payload.size()};
  if ((entry.flags & specific_flag) != 0) image.target.variant = flags::Architecture::Variant::specific;
  if ((entry.flags & family_flag) != 0) image.target.variant = flags::Architecture::Variant::family;
  if ((entry.flags & (lz4_flag | zstd_flag)) != 0) {
    image.packing = (entry.flags & zstd_flag) != 0 ? Image::Packing::zstd : Image::Packing::lz4;
    image.stored = payload.substr(0, entry.packed_size);
    image.unpacked_size = entry.unpacked_size;
  }
  return image;
}

Result<> read_fatbin_entries(Bytes body, std::vector<Image>& images) {
  while (!body.empty()) {
    const auto entry = read_at<FatbinEntry>(body, 0);
    const auto payload = entry ? slice(body, entry->header_size, entry->size) : std::nullopt;
    if (!payload || entry->header_size < sizeof(FatbinEntry)) {
      return fail("it is damaged: an image lies outside its fatbin");
    }
    images.push_back(image_of(*entry, body.substr(0, entry->header_size), *payload));
    body.remove_prefix(entry->header_size + payload->size());
  }
  return {};
}

// Whether the packed bytes can come to the stated size at all.
bool size_is_credible(const Image& image) {
  if (image.packing == Image::Packing::lz4) return image.unpacked_size / 256 <= image.stored.size();
  const auto stated = ZSTD_getFrameContentSize(image.stored.data(), image.stored.size());
  const bool agrees = stated == ZSTD_CONTENTSIZE_UNKNOWN || stated == image.unpacked_size;
  return agrees && image.unpacked_size / (ZSTD_BLOCKSIZE_MAX / 4) <= image.stored.size();
}

}  // namespace

bool is_fatbin(Bytes bytes) { return bytes.starts_with(fatbin_magic); }

Result<std::vector<Image>> fatbin_images(Bytes bytes, const Progress& progress) {
  std::vector<Image> images;
  // The linker pads between fatbins, and clang ends each with a zero.
  for (size_t at = 0; (at = bytes.find_first_not_of('\0', at)) != Bytes::npos;) {
    if (!is_fatbin(bytes.substr(at))) return fail("it is damaged: its device code is not a fatbin");
    const auto header = read_at<FatbinHeader>(bytes, at);
    const auto body = header ? slice(bytes, at + header->header_size, header->size) : std::nullopt;
    if (!body || header->header_size < sizeof(FatbinHeader)) return fail("it is truncated: a fatbin lies past its end");
    CUWELD_CHECK(read_fatbin_entries(*body, images));
    at += header->header_size + body->size();
    if (progress) progress();
  }
  return images;
}

Result<Bytes> unpack(const Image& image, std::string& buffer) {
  if (image.packing == Image::Packing::none) return image.stored;
  if (!size_is_credible(image)) return fail("it is damaged: a packed image states a wrong size");
  if (image.unpacked_size >= unpacked_image_limit || image.stored.size() >= unpacked_image_limit) {
    return fail("an image in it unpacks to {}, and the limit is 2 GiB", human_size(image.unpacked_size));
  }
  if (buffer.size() < image.unpacked_size) {
    // Freed first, so that the old and the new buffer are never held together.
    std::string().swap(buffer);
    buffer.resize(image.unpacked_size);
  }
  const Bytes packed = image.stored;
  const size_t size = image.packing == Image::Packing::zstd
                          ? ZSTD_decompress(buffer.data(), image.unpacked_size, packed.data(), packed.size())
                          : LZ4_decompress_safe(packed.data(), buffer.data(), static_cast<int>(packed.size()),
                                                static_cast<int>(image.unpacked_size));
  if (size != image.unpacked_size) return fail("it is damaged: an image for {} does not unpack", image.target.sm());
  return Bytes(buffer.data(), size);
}

}  // namespace cuweld::binary
