// SHA-256, which names everything in the cache and which build farms expect.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace cuweld {

struct Digest {
  std::array<uint8_t, 32> bytes{};

  std::string hex() const;
  std::string_view raw() const { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }
  auto operator<=>(const Digest&) const = default;
};

Digest digest_of(std::string_view data);
// Of all that `next_piece` returns, until it returns nothing.
Digest digest_of_pieces(const std::function<std::string_view()>& next_piece);

// Many times quicker, and good against accidents only.
uint64_t checksum_of(std::string_view data);

}  // namespace cuweld
