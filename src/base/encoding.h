// A compact binary form for what the cache stores. A struct takes part by listing its fields:
//   static void fields(auto& self, auto& each) { each(self.name, self.size); }
// Numbers are 8 bytes, little-endian; strings, lists and maps start with their length.
#pragma once

#include <bit>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/digest.h"

namespace cuweld {

static_assert(std::endian::native == std::endian::little);

class Encoder {
 public:
  void operator()(const auto&... values) { (put(values), ...); }
  std::string take() { return std::move(bytes_); }

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (std::is_integral_v<T>) {
      const auto number = static_cast<uint64_t>(value);
      bytes_.append(reinterpret_cast<const char*>(&number), sizeof number);
    } else if constexpr (std::is_same_v<T, Digest>) {
      bytes_ += value.raw();
    } else if constexpr (std::is_same_v<T, std::string>) {
      put(value.size());
      bytes_ += value;
    } else if constexpr (requires { value.second; }) {
      (*this)(value.first, value.second);
    } else if constexpr (requires { value.begin(); }) {
      put(value.size());
      for (const auto& element : value) put(element);
    } else {
      T::fields(value, *this);
    }
  }

  std::string bytes_;
};

// Never allocates for a length that the input only claims.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}
  void operator()(auto&... values) { (get(values), ...); }
  bool read_exactly() const { return good_ && rest_.empty(); }

 private:
  std::string_view take(uint64_t size) {
    good_ = good_ && size <= rest_.size();
    const std::string_view taken = rest_.substr(0, good_ ? size : 0);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  uint64_t number() {
    uint64_t value = 0;
    if (const auto bytes = take(sizeof value); good_) std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }

  template <class T>
  void get(T& value) {
    if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(number());
    } else if constexpr (std::is_same_v<T, Digest>) {
      if (const auto bytes = take(value.bytes.size()); good_) std::memcpy(&value.bytes, bytes.data(), bytes.size());
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = take(number());
    } else if constexpr (requires { typename T::mapped_type; }) {
      for (uint64_t count = number(); count > 0 && good_; --count) {
        typename T::key_type key;
        get(key);
        get(value[key]);
      }
    } else if constexpr (requires { value.begin(); }) {
      for (uint64_t count = number(); count > 0 && good_; --count) get(value.emplace_back());
    } else {
      T::fields(value, *this);
    }
  }

  std::string_view rest_;
  bool good_ = true;
};

std::string encoded(const auto& value) {
  Encoder encoder;
  encoder(value);
  return encoder.take();
}

template <class T>
std::optional<T> decoded(std::string_view bytes) {
  T value{};
  Decoder decoder(bytes);
  decoder(value);
  if (!decoder.read_exactly()) return std::nullopt;
  return value;
}

}  // namespace cuweld
