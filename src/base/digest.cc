#include "base/digest.h"

// The EVP interface loads providers on first use, which costs a cache hit more than all its hashing.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>
#include <xxhash.h>

#include <utility>

namespace cuweld {

std::string Digest::hex() const {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const uint8_t byte : bytes) {
    text += digits[byte / 16];
    text += digits[byte % 16];
  }
  return text;
}

Digest digest_of(std::string_view data) {
  return digest_of_pieces([&] { return std::exchange(data, {}); });
}

Digest digest_of_pieces(const std::function<std::string_view()>& next_piece) {
  Digest digest;
  SHA256_CTX context;
  SHA256_Init(&context);
  for (auto piece = next_piece(); !piece.empty(); piece = next_piece()) {
    SHA256_Update(&context, piece.data(), piece.size());
  }
  SHA256_Final(digest.bytes.data(), &context);
  return digest;
}

uint64_t checksum_of(std::string_view data) { return XXH3_64bits(data.data(), data.size()); }

}  // namespace cuweld
