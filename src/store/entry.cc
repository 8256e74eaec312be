// The magic with its version, an XXH3 checksum of the rest seeded by the key, and one zstd frame.
#include "store/entry.h"

#include <xxhash.h>
#include <zstd.h>

#include "base/encoding.h"

namespace cuweld::store {
namespace {

constexpr std::string_view magic = "cuweld";
constexpr size_t header_size = magic.size() + 2 + sizeof(uint64_t);
constexpr int compression_level = 1;
// No zstd frame unpacks to more: a block of 128 KiB takes at least four bytes.
constexpr uint64_t largest_ratio = 32768;

std::string header_for(const Digest& key, std::string_view frame) {
  const uint64_t seed = XXH3_64bits(key.bytes.data(), key.bytes.size());
  std::string header(magic);
  header += {'\0', static_cast<char>(format_version)};
  return header + encoded(uint64_t{XXH3_64bits_withSeed(frame.data(), frame.size(), seed)});
}

}  // namespace

std::optional<std::string> pack(const Digest& key, std::string_view value) {
  if (value.size() > entry_size_limit) return std::nullopt;
  std::string entry(header_size + ZSTD_compressBound(value.size()), '\0');
  const size_t size =
      ZSTD_compress(&entry[header_size], entry.size() - header_size, value.data(), value.size(), compression_level);
  if (ZSTD_isError(size) != 0) return std::nullopt;
  entry.resize(header_size + size);
  return entry.replace(0, header_size, header_for(key, std::string_view(entry).substr(header_size)));
}

std::optional<std::string> unpack(const Digest& key, std::string_view entry) {
  if (entry.size() < header_size) return std::nullopt;
  const std::string_view frame = entry.substr(header_size);
  if (!entry.starts_with(header_for(key, frame))) return std::nullopt;
  const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > entry_size_limit || size > frame.size() * largest_ratio) return std::nullopt;
  std::string value(size, '\0');
  if (ZSTD_decompress(value.data(), value.size(), frame.data(), frame.size()) != size) return std::nullopt;
  return value;
}

}  // namespace cuweld::store
