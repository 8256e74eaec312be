// moved-thrust, removed-header and samples-headers: each adds a folder behind all of the project's own.
#include "repair/remedy.h"
#include "toolchain/places.h"

namespace cuweld::repair {

void add_missing_header_remedies(const Failure& failure, std::vector<Remedy>& remedies) {
  const toolchain::Toolkit& toolkit = failure.toolkit;
  if (const Path& folder = toolkit.target.cccl_directory; !failure.missing_header_in(folder).empty()) {
    remedies.push_back(
        {.name = "moved-thrust",
         .change = formatted("{} keeps Thrust, CUB and libcu++ in {}; adding it", toolkit.name(), folder),
         .words = {"-isystem", folder}});
    return;
  }
  const Path removed = stand_ins_folder() / "removed";
  if (const std::string header = failure.missing_header_in(removed); !header.empty()) {
    remedies.push_back({.name = "removed-header",
                        .change = formatted("{} has no {}; including what took its place", toolkit.name(), header),
                        .words = {"-isystem", removed}});
    return;
  }
  for (const auto& header : failure.missing_headers()) {
    const auto samples = header.ends_with(".h") ? toolchain::find_samples(toolkit, header) : std::nullopt;
    if (!samples) continue;
    Remedy remedy{.name = "samples-headers", .change = formatted("taking {} from {}", header, samples->root)};
    for (const auto& folder : samples->include_directories) append(remedy.words, {"-isystem", folder});
    remedies.push_back(std::move(remedy));
    return;
  }
}

}  // namespace cuweld::repair
