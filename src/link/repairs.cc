#include "link/repairs.h"

#include <array>

namespace cuweld::link {
namespace {

struct FixText {
  const char* name;
  const char* change;
};

// In the order of Fix.
constexpr auto fix_texts = std::to_array<FixText>({
    {"device-link", "separable device code had no device link; making one"},
    {"single-device-link", "the device links that came with the inputs do not fit together; making one for all"},
    {"pic-device-link", "a shared library's device link is not position-independent; making it again with -fPIC"},
    {"cuda-runtime", "device code needs the CUDA runtime, which was not linked; adding the static one"},
    {"host-lto", "CUDA objects compiled with -flto clash in one link; leaving them out of link-time optimization"},
    {"libnvvm-path", "-dlto needs libnvvm, which this toolkit keeps where nvlink does not look; pointing it there"},
});

}  // namespace

Result<bool> allow(const Session& session, Fix fix, const std::string& cause) {
  const auto [name, change] = fix_texts.at(static_cast<size_t>(fix));
  if (!session.ledger.admit({name, change, cause, session.line.output})) return false;
  CUWELD_CHECK(session.ledger.verdict());
  return true;
}

}  // namespace cuweld::link
