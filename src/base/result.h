// The one error style: a function that can fail returns a Result, and the message is for the user.
#pragma once

#include <string>
#include <tl/expected.hpp>
#include <utility>

#include "base/format.h"

namespace cuweld {

struct Error {
  std::string message;
};

template <class T = void>
using Result = tl::expected<T, Error>;

template <class... Args>
tl::unexpected<Error> fail(fmt::format_string<detail::Shown<Args>...> pattern, const Args&... arguments) {
  return tl::unexpected(Error{formatted(pattern, arguments...)});
}

}  // namespace cuweld

#define CUWELD_PASTE_TOKENS(a, b) a##b
#define CUWELD_PASTE(a, b) CUWELD_PASTE_TOKENS(a, b)

// Returns the error of a failed Result from the enclosing function.
#define CUWELD_CHECK(...) \
  if (auto cuweld_checked = (__VA_ARGS__); !cuweld_checked) return tl::unexpected(std::move(cuweld_checked.error()))

// CUWELD_TRY(const auto text, read_file(path)) declares `text`, or returns the error.
#define CUWELD_TRY(declaration, ...)                                                                             \
  auto CUWELD_PASTE(tried_, __LINE__) = (__VA_ARGS__);                                                           \
  if (!CUWELD_PASTE(tried_, __LINE__)) return tl::unexpected(std::move(CUWELD_PASTE(tried_, __LINE__).error())); \
  declaration = std::move(*CUWELD_PASTE(tried_, __LINE__))
