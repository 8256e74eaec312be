// nvtx-in-cub: projects stub NVTX out with empty macros, and CUB has since begun to include it.
#include "repair/remedy.h"

namespace cuweld::repair {

void add_nvtx_in_cub_remedy(const Failure& failure, std::vector<Remedy>& remedies) {
  const auto is_clash = [](std::string_view line) { return contains(line, "/nvtx3/") && contains(line, "error"); };
  if (std::ranges::none_of(lines_of(failure.diagnostics), is_clash)) return;
  remedies.push_back({.name = "nvtx-in-cub",
                      .change = "CUB now includes NVTX, which clashes with the project's macros; leaving it out",
                      .words = {"-DCCCL_DISABLE_NVTX"}});
}

}  // namespace cuweld::repair
