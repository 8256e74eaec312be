#include "diagnose/libraries.h"

#include <array>

#include "diagnose/symbols.h"
#include "os/files.h"

namespace cuweld::diagnose {
namespace {

struct PrefixRow {
  std::string_view prefix;
  std::string_view library;
};

// The first that fits counts. After the prefix comes a capital, or the symbol's end.
constexpr auto prefix_rows = std::to_array<PrefixRow>({
    {"cublasLt", "cublasLt"}, {"cublas", "cublas"},     {"cufft", "cufft"},    {"curand", "curand"},
    {"cusolver", "cusolver"}, {"cusparse", "cusparse"}, {"cudnn", "cudnn"},    {"cupti", "cupti"},
    {"cuFile", "cufile"},     {"nccl", "nccl"},         {"nvrtc", "nvrtc"},    {"nvJitLink", "nvJitLink"},
    {"nvjpeg", "nvjpeg"},     {"nvml", "nvidia-ml"},    {"nppi", "nppc"},      {"npps", "npps"},
    {"cuda", "cudart"},       {"__cuda", "cudart"},     {"cuInit", "cuda"},    {"cuCtx", "cuda"},
    {"cuDevice", "cuda"},     {"cuDriver", "cuda"},     {"cuMem", "cuda"},     {"cuMemcpy", "cuda"},
    {"cuMemset", "cuda"},     {"cuModule", "cuda"},     {"cuLaunch", "cuda"},  {"cuStream", "cuda"},
    {"cuEvent", "cuda"},      {"cuGetError", "cuda"},   {"cuGetProc", "cuda"}, {"cuFunc", "cuda"},
    {"cuLink", "cuda"},       {"cuLibrary", "cuda"},    {"cuPointer", "cuda"}, {"cuTensorMap", "cuda"},
    {"cuOccupancy", "cuda"},  {"cuGraphics", "cuda"},
});

std::string_view library_by_prefix(std::string_view symbol) {
  for (const auto& [prefix, library] : prefix_rows) {
    if (!symbol.starts_with(prefix)) continue;
    if (symbol.size() == prefix.size() || (symbol[prefix.size()] >= 'A' && symbol[prefix.size()] <= 'Z'))
      return library;
  }
  return {};
}

// "cufft" for libcufft.so. Empty for another's library, as Debian keeps all in one folder.
std::string nvidia_library_name(std::string_view file) {
  const bool is_nvidias = file.starts_with("libcu") || file.starts_with("libnv") || file.starts_with("libnpp");
  if (!is_nvidias || !file.ends_with(".so") || file.starts_with("libcurl") || file.starts_with("libcups")) return {};
  return std::string(file.substr(3, file.size() - 6));
}

}  // namespace

std::string Provider::imported_target() const {
  if (library == "cuda") return "cuda_driver";
  if (library == "nvidia-ml") return "nvml";
  if (library == "cufile") return "cuFile";
  return library.starts_with("cudnn") || library == "nccl" ? "" : library;
}

std::optional<Provider> provider_of(std::string_view symbol, const toolchain::Toolkit* toolkit) {
  const std::string expected(library_by_prefix(symbol));
  const auto file = toolkit != nullptr && !expected.empty() ? toolkit->target.find_library(expected) : std::nullopt;
  if (file && library_exports(*file, symbol)) return Provider{expected, *file};
  const bool is_nvidias = symbol.starts_with("cu") || symbol.starts_with("nv") || symbol.starts_with("npp");
  if (toolkit != nullptr && is_nvidias) {
    for (const auto& folder : {toolkit->target.library_directory, toolkit->target.stub_directory}) {
      for (const auto& other : os::list_directory(folder)) {
        const auto name = nvidia_library_name(other.filename().native());
        if (!name.empty() && library_exports(other, symbol)) return Provider{name, other};
      }
    }
  }
  // NPP is many libraries under one prefix.
  if (expected.empty() || file || expected == "nppc") return std::nullopt;
  return Provider{.library = expected};
}

}  // namespace cuweld::diagnose
