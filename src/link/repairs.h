// The repairs that a link can need.
#pragma once

#include <cstdint>
#include <string>

#include "link/session.h"

namespace cuweld::link {

enum class Fix : uint8_t { device_link, single_device_link, pic_device_link, runtime, host_lto, libnvvm_path };

// Notes the repair, with the file that calls for it. False if it is switched off, and an error under --strict.
Result<bool> allow(const Session& session, Fix fix, const std::string& cause);

}  // namespace cuweld::link
