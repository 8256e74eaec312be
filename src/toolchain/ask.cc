#include "toolchain/ask.h"

#include "os/environment.h"
#include "os/files.h"
#include "os/process.h"

namespace cuweld::toolchain {

Result<std::string> ask(const Words& words) {
  const os::EnvironmentChanges plain{{"LC_ALL", "C"}, {"NVCC_PREPEND_FLAGS", {}}, {"NVCC_APPEND_FLAGS", {}}};
  CUWELD_TRY(const auto finished, os::run_captured({.words = words, .environment = plain}));
  std::string text = finished.out + finished.err;
  if (finished.status == 0) return text;
  const auto lines = lines_of(trim(text));
  if (lines.empty()) return fail("it exits with status {}", finished.status);
  return fail("{}", lines.front());
}

bool is_cuweld(const Path& program) {
  if (os::real_path(program).filename() == "cuweld") return true;
  const auto own = os::status_of(os::own_executable());
  return own && own == os::status_of(program);
}

}  // namespace cuweld::toolchain
