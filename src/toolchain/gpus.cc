#include "toolchain/gpus.h"

#include <cstdlib>

#include "os/environment.h"
#include "toolchain/ask.h"

namespace cuweld::toolchain {
namespace {

std::optional<Path> find_smi() {
  const auto found = os::find_program("nvidia-smi");
  return found ? found : os::find_program("/usr/lib/wsl/lib/nvidia-smi");
}

std::vector<Gpu> probe_with_toolkit(const Toolkit& toolkit) {
  std::vector<Gpu> gpus;
  const auto probe = toolkit.find_tool("__nvcc_device_query");
  if (!probe) return gpus;
  for (const auto& word : split(ask({*probe}).value_or(""), ", \r\n")) {
    if (const auto found = flags::parse_architecture(word)) gpus.push_back({.name = "GPU", .architecture = *found});
  }
  return gpus;
}

}  // namespace

std::vector<Gpu> parse_gpus(std::string_view listing, const std::optional<std::string>& visible) {
  std::vector<Gpu> all;
  for (const auto line : lines_of(listing)) {
    const Words fields = split(line, ",");
    const auto architecture = fields.size() == 3 ? flags::parse_architecture(trim(fields[1])) : std::nullopt;
    if (architecture) all.push_back({std::string(trim(fields[0])), *architecture, std::string(trim(fields[2]))});
  }
  // A MIG slice has an id of its own, which the listing lacks.
  if (!visible || visible->starts_with("MIG-")) return all;
  std::vector<Gpu> chosen;
  for (const auto& item : split(*visible, ", ")) {
    const auto by_uuid = std::ranges::find_if(all, [&](const Gpu& gpu) { return gpu.uuid.starts_with(item); });
    const size_t index = parse_number<size_t>(item).value_or(by_uuid - all.begin());
    if (index >= all.size()) break;  // As the driver does.
    chosen.push_back(all[index]);
  }
  return chosen;
}

std::vector<Gpu> find_gpus(const Toolkit* toolkit) {
  if (const auto smi = find_smi()) {
    const auto listing = ask({*smi, "--query-gpu=name,compute_cap,uuid", "--format=csv,noheader"});
    // Here an empty value is not the same as none: it hides every GPU.
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    if (listing) return parse_gpus(*listing, visible != nullptr ? std::optional<std::string>(visible) : std::nullopt);
  }
  return toolkit != nullptr ? probe_with_toolkit(*toolkit) : std::vector<Gpu>{};
}

std::vector<flags::Architecture> native_architectures(const Toolkit* toolkit) {
  std::vector<flags::Architecture> architectures;
  for (const auto& gpu : find_gpus(toolkit)) {
    if (!has_element(architectures, gpu.architecture)) architectures.push_back(gpu.architecture);
  }
  std::ranges::sort(architectures);
  return architectures;
}

Result<std::optional<Driver>> find_driver() {
  const auto smi = find_smi();
  if (!smi) return std::nullopt;
  CUWELD_TRY(const std::string banner, ask({*smi}));
  auto cuda = version_after(banner, "CUDA Version");
  if (!cuda) cuda = version_after(banner, "CUDA UMD Version");
  if (!cuda) return fail("nvidia-smi names no CUDA version");
  const Words versions =
      split(ask({*smi, "--query-gpu=driver_version", "--format=csv,noheader"}).value_or(""), " \r\n");
  return Driver{.version = versions.empty() ? "" : versions.front(), .cuda = *cuda};
}

}  // namespace cuweld::toolchain
