// fmt's checked formatting, with its large implementation compiled once.
#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <string>

namespace cuweld {

using Path = std::filesystem::path;

namespace detail {

std::string format_erased(fmt::string_view pattern, fmt::format_args arguments);

template <class T>
const T& shown(const T& value) {
  return value;
}
inline const std::string& shown(const Path& path) { return path.native(); }

template <class T>
using Shown = decltype(shown(std::declval<const T&>()));

}  // namespace detail

// As fmt::format; a Path prints without quotes.
template <class... Args>
std::string formatted(fmt::format_string<detail::Shown<Args>...> pattern, const Args&... arguments) {
  return detail::format_erased(pattern, fmt::make_format_args(detail::shown(arguments)...));
}

}  // namespace cuweld
