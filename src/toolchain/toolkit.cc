#include "toolchain/toolkit.h"

#include "os/environment.h"
#include "os/files.h"
#include "toolchain/ask.h"

namespace cuweld::toolchain {
namespace {

#if defined(__aarch64__)
constexpr std::string_view own_processor = "aarch64";
#else
constexpr std::string_view own_processor = "x86_64";
#endif

bool serves(const ToolkitTarget& target, std::string_view processor) {
  if (processor == "arm64" || processor == "ARM64") processor = "aarch64";
  if (processor == "amd64" || processor == "AMD64") processor = "x86_64";
  return target.name.starts_with(formatted("{}-", processor)) ||
         (processor == "aarch64" && target.name == "sbsa-linux");
}

Path first_directory(const std::vector<Path>& candidates) {
  const auto found = std::ranges::find_if(candidates, os::is_directory);
  return found == candidates.end() ? Path() : *found;
}

bool has_profile(const Path& nvcc) { return os::is_file(nvcc.parent_path() / "nvcc.profile"); }

// Debian's /usr/bin/nvcc and the like are scripts. Asking for a dry run tells where the one behind them lives.
Path behind_wrapper(const Path& wrapper) {
  const std::string plan = ask({wrapper, "--dryrun", "-E", "-x", "cu", "/dev/null"}).value_or("");
  for (const auto line : lines_of(plan)) {
    constexpr std::string_view marker = "#$ _HERE_=";
    if (!line.starts_with(marker)) continue;
    const Path nvcc = os::real_path(Path(line.substr(marker.size())) / "nvcc");
    if (has_profile(nvcc) && !is_cuweld(nvcc)) return nvcc;
  }
  return wrapper;
}

std::string layout_of(const Path& root) {
  if (os::is_directory(root / "conda-meta")) return "conda";
  if (root.filename() == "nvidia-cuda-toolkit") return "debian";
  return root.parent_path().filename() == "nvidia" || os::is_directory(root / "dist-info") ? "wheels" : "installer";
}

void read_targets(Toolkit& toolkit) {
  for (const auto& directory : os::list_directory(toolkit.root / "targets")) {
    const auto target = target_at(directory);
    if (!target) continue;
    if (serves(*target, own_processor) && toolkit.target.name.empty()) {
      toolkit.target = *target;
    } else {
      toolkit.cross_targets.push_back(*target);
    }
  }
  if (toolkit.target.name.empty()) toolkit.target = target_at(toolkit.root).value_or(ToolkitTarget{});
}

int number_after(std::string_view text, std::string_view marker) {
  return version_after(text, marker).value_or(Version{}).major;
}

HostLimits read_host_limits(const Toolkit& toolkit) {
  HostLimits limits = host_limits_of(toolkit.version);
  const std::string header = os::read_file(toolkit.target.include_directory / "crt/host_config.h").value_or("");
  if (const int gcc = number_after(header, "#if __GNUC__ > ")) limits.gcc = gcc;
  if (const int refused = number_after(header, "#if (__clang_major__ >= ")) limits.clang = refused - 1;
  return limits;
}

std::vector<flags::Architecture> read_architectures(const Toolkit& toolkit) {
  using Variant = flags::Architecture::Variant;
  std::vector<flags::Architecture> plain;
  for (const auto& word : split(ask({toolkit.nvcc, "--list-gpu-code"}).value_or(""), " \r\n")) {
    if (const auto listed = flags::parse_architecture(word); listed && word.starts_with("sm_"))
      plain.push_back(*listed);
  }
  if (plain.empty()) {  // nvcc cannot be asked before CUDA 11.1.
    plain = flags::known_architectures();
    std::erase_if(plain, [&](auto known) { return !releases_building(known)->includes(toolkit.version); });
  }
  std::vector<flags::Architecture> all = plain;
  for (const auto& architecture : plain) {
    for (const auto variant : {Variant::family, Variant::specific}) {
      const flags::Architecture varied{architecture.number, variant};
      const auto releases = releases_building(varied);
      const bool exists = releases ? releases->includes(toolkit.version) : architecture.number >= 100;
      if (exists && !has_element(all, varied)) all.push_back(varied);
    }
  }
  std::ranges::sort(all);
  return all;
}

}  // namespace

std::optional<Path> ToolkitTarget::find_library(std::string_view library) const {
  const std::string stem = formatted("lib{}", library);
  for (const auto& folder : {library_directory, stub_directory}) {
    if (folder.empty()) continue;
    if (os::is_file(folder / (stem + ".so"))) return folder / (stem + ".so");
    for (const auto& file : os::list_directory(folder)) {
      if (file.filename().native().starts_with(stem + ".so.")) return file;
    }
    if (os::is_file(folder / (stem + ".a"))) return folder / (stem + ".a");
  }
  return std::nullopt;
}

flags::Architecture Toolkit::default_architecture() const {
  if (version.major == 11 || version.major == 12) return {52};
  return architectures.empty() ? flags::Architecture{75} : architectures.front();
}

std::optional<ToolkitTarget> Toolkit::target_for(std::string_view processor) const {
  if (serves(target, processor)) return target;
  for (const auto& cross : cross_targets) {
    if (serves(cross, processor)) return cross;
  }
  return std::nullopt;
}

std::optional<Path> Toolkit::find_tool(std::string_view tool) const {
  for (const auto& folder : {nvcc.parent_path(), root / "bin", root / "nvvm/bin"}) {
    if (os::is_executable(folder / tool)) return folder / tool;
  }
  return std::nullopt;
}

std::optional<ToolkitTarget> target_at(const Path& directory) {
  if (!os::is_file(directory / "include/cuda_runtime.h")) return std::nullopt;
  const bool named = directory.parent_path().filename() == "targets";
  ToolkitTarget target{.name = named ? directory.filename().string() : formatted("{}-linux", own_processor),
                       .directory = directory,
                       .include_directory = directory / "include",
                       .cccl_directory = first_directory({directory / "include/cccl"})};
  target.library_directory = first_directory(
      {directory / formatted("lib/{}-linux-gnu", own_processor), directory / "lib64", directory / "lib"});
  if (!target.library_directory.empty()) target.stub_directory = first_directory({target.library_directory / "stubs"});
  return target;
}

std::optional<Path> nvcc_at(const Path& path) {
  std::vector<Path> candidates{path, path / "bin/nvcc", path / "nvcc"};
  if (path.parent_path().filename() == "targets") candidates.push_back(path.parent_path().parent_path() / "bin/nvcc");
  // Debian's /usr/lib/cuda, which users name as their root, is a skeleton.
  candidates.push_back(path.parent_path() / (path.filename() == "cuda" ? "nvidia-cuda-toolkit/bin/nvcc" : ""));
  for (const auto& candidate : candidates) {
    if (!os::is_file(candidate) || !os::is_executable(candidate) || is_cuweld(candidate)) continue;
    const Path nvcc = os::real_path(candidate);
    // A link to ccache and the like stands for another nvcc on PATH, which is found by itself.
    if (!nvcc.filename().native().starts_with("nvcc") && nvcc.filename() != candidate.filename()) continue;
    return has_profile(nvcc) ? nvcc : behind_wrapper(nvcc);
  }
  return std::nullopt;
}

Result<Toolkit> toolkit_at(const Path& path) {
  const auto nvcc = nvcc_at(os::absolute_path(path));
  if (!nvcc) return fail("there is no CUDA toolkit at {}: {}", path, os::exists(path) ? "no nvcc" : "no such folder");
  const auto answer = ask({*nvcc, "--version"});
  if (!answer) return fail("{} does not work: {}", *nvcc, answer.error().message);
  auto version = version_after(*answer, ", V");
  if (!version) version = version_after(*answer, "release ");
  if (!version) return fail("{} is no nvcc: it names no CUDA release", *nvcc);

  Toolkit toolkit{.nvcc = *nvcc, .root = nvcc->parent_path().parent_path(), .version = *version};
  toolkit.layout = layout_of(toolkit.root);
  if (toolkit.layout == "debian") toolkit.root = toolkit.root.parent_path().parent_path();
  read_targets(toolkit);
  toolkit.host_limits = read_host_limits(toolkit);
  toolkit.architectures = read_architectures(toolkit);
  return toolkit;
}

}  // namespace cuweld::toolchain
