#include "toolchain/version.h"

#include <array>

#include "base/format.h"
#include "base/text.h"

namespace cuweld::toolchain {

std::string Version::text() const { return formatted("{}.{}", major, minor); }

std::string Version::full_text() const { return formatted("{}.{}.{}", major, minor, patch); }

std::optional<Version> parse_version(std::string_view text) {
  const Words pieces = split(text, ".");
  if (pieces.empty() || pieces.size() > 3 || join(pieces, ".") != text) return std::nullopt;
  std::array<int, 3> numbers{};
  for (size_t i = 0; i < pieces.size(); ++i) {
    const auto number = parse_number(pieces[i]);
    if (!number || *number < 0) return std::nullopt;
    numbers[i] = *number;
  }
  return Version{numbers[0], numbers[1], numbers[2]};
}

std::optional<Version> version_after(std::string_view text, std::string_view marker) {
  const size_t found = text.find(marker);
  const size_t start = found == std::string_view::npos ? found : text.find_first_not_of(" \t:", found + marker.size());
  if (start == std::string_view::npos) return std::nullopt;
  Words pieces = split(text.substr(start, text.find_first_not_of("0123456789.", start) - start), ".");
  if (pieces.size() > 3) pieces.resize(3);
  return parse_version(join(pieces, "."));
}

bool version_matches(Version version, std::string_view wanted) {
  const auto parsed = parse_version(wanted);
  const auto dots = std::ranges::count(wanted, '.');
  return parsed && parsed->major == version.major && (dots < 1 || parsed->minor == version.minor) &&
         (dots < 2 || parsed->patch == version.patch);
}

}  // namespace cuweld::toolchain
