// The readers of ELF files, archives, fatbins, offload sections and cubins.
#include "binary/archive.h"
#include "binary/host_lto.h"
#include "binary/images.h"
#include "kernels/contents.h"
#include "kernels/occupancy.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace cuweld;
  const binary::Bytes bytes(reinterpret_cast<const char*>(data), size);
  if (const auto archive = binary::parse_archive(bytes)) {
    binary::indexed_symbols(*archive);
    // Its members are other files of this machine.
    if (archive->thin) return 0;
  }
  if (const auto elf = binary::Elf::parse(bytes)) {
    elf->dynamic_symbols();
    elf->relocations();
    binary::lto_symbols(*elf);
  }
  std::ignore = binary::offload_images(bytes);
  for (const auto& kernel : kernels::contents_of(bytes, "input").value_or(kernels::Contents{}).kernels) {
    kernels::register_advice(kernel.architecture, kernel.figures, {});
  }
  return 0;
}
