#include "repair/catalogue.h"

#include <array>

namespace cuweld::repair {
namespace {

constexpr std::string_view by_migrating = "to make it last, run `cuweld migrate`";

constexpr auto repair_kinds = std::to_array<Kind>({
    // While configuring.
    {"policy-minimum", "CMake 4 refuses a project that asks for less than 3.5, so it gets the policies of 3.5.",
     "to make it last, start the project with cmake_minimum_required(VERSION 3.10)"},
    {"older-cmake", "CMake 4 refuses a removed policy that is set to OLD, so an installed CMake 3 is used.",
     "to choose, pass --cmake; to make it last, port the project to the policy's NEW behaviour"},
    {"hidden-module", "Policy CMP0146 hides FindCUDA, so cuweld answers in its place.", by_migrating},
    {"vendored-module", "The project's own copy of FindCUDA is passed over for cuweld's.",
     "to make it last, delete the copy, or run `cuweld migrate`"},
    {"find-before-project", "find_package(CUDA) is answered although project() comes after it.",
     "to make it last, call project() first"},
    {"first-generation-names", "find_package(Cuda) and the variables of 2007 are answered.", by_migrating},
    {"link-signatures", "A legacy target takes target_link_libraries both with and without keywords.",
     "to make it last, set CUDA_LINK_LIBRARIES_KEYWORD to PUBLIC, or run `cuweld migrate`"},
    {"cu-without-language", "The .cu files of a target are compiled although the CUDA language is not enabled.",
     "to make it last, add CUDA to the languages of project()"},
    {"removed-library", "A library that the toolkit no longer has is dropped, or replaced by its successors.",
     "to make it last, remove it from target_link_libraries"},
    {"driver-stub", "With no driver installed, libcuda is linked from the toolkit's stubs.",
     "to make it last, link CUDA::cuda_driver from find_package(CUDAToolkit)"},
    // The toolchain.
    {"missing-toolkit", "The project names a toolkit that is not installed, so an installed one is used.",
     "to choose, pass --toolkit; to make it last, remove the path from the project"},
    {"other-toolkit", "The default toolkit cannot build the project, and another installed one can.",
     "to choose, pass --toolkit"},
    {"host-compiler", "The toolkit refuses the host compiler, so an installed one that it accepts is used.",
     "to choose, pass --host-compiler"},
    {"two-host-compilers", "An explicit -ccbin wins over the host compiler that a variable names.",
     "to make it last, name the host compiler in one place"},
    // Flags.
    {"dropped-architecture", "An architecture that the toolkit no longer has becomes its oldest one, with PTX.",
     "to choose, pass --arch; to make it last, run `cuweld migrate`"},
    {"native-without-gpu", "With no GPU, native and Auto become the toolkit's oldest architecture, with PTX.",
     "to choose, pass --arch"},
    {"ptx-in-clang-link", "clang's device link keeps no PTX, so machine code for the later GPUs stands in for it.",
     "to build less, pass --arch"},
    {"architecture-names", "cuda_select_nvcc_arch_flags takes architectures that are newer than FindCUDA.",
     by_migrating},
    {"nvcc-flags-on-native-target", "CUDA_NVCC_FLAGS reach the targets of the CUDA language, which ignore them.",
     "to make it last, give them to target_compile_options, or run `cuweld migrate`"},
    {"host-flags", "Flags of the host compiler that were given to nvcc are handed on.",
     "to make it last, write -Xcompiler before each"},
    {"repeated-option", "Of an option that is given twice, one value is kept.", "to make it last, give it once"},
    {"removed-option", "An option that nvcc no longer has, and no longer needs, is dropped.",
     "to make it last, remove it"},
    {"position-independent-code", "Legacy .cu files get -fPIC where their target or a shared library asks for it.",
     "to make it last, add -Xcompiler -fPIC to CUDA_NVCC_FLAGS"},
    {"kernel-linkage", "Legacy targets keep kernels visible across files and libraries, as before CUDA 13.",
     "to make it last, pass -static-global-template-stub=false and -device-entity-has-hidden-visibility=false"},
    // Sources.
    {"old-standard", "A file that includes Thrust, CUB or libcu++ gets the C++ standard that they need.",
     "to make it last, raise the project's C++ standard"},
    {"moved-thrust", "A host file finds Thrust, CUB and libcu++ under include/cccl.",
     "to make it last, link CUDA::toolkit, or add the toolkit's include/cccl folder"},
    {"removed-runtime-calls", "Runtime calls and cudaDeviceProp fields that CUDA 13 removed get exact equivalents.",
     "to make it last, change the source as docs/repairs.md lists"},
    {"removed-device-functions", "Device functions that CUDA 12 removed, such as saturate, get exact equivalents.",
     "to make it last, change the source as docs/repairs.md lists"},
    {"removed-thrust-names", "thrust::identity, unary_function and binary_function get exact equivalents.",
     "to make it last, use cuda::std::identity, and drop the two base classes"},
    {"removed-cub-names", "cub::Sum, Max and the other function objects that CUDA 13 removed are defined again.",
     "to make it last, change the source as docs/repairs.md lists"},
    {"nvtx-in-cub", "CUB leaves out its profiler ranges where NVTX clashes with the project's own macros.",
     "to make it last, define CCCL_DISABLE_NVTX"},
    {"removed-header", "A header that the toolkit no longer has leads to where its contents are now.",
     "to make it last, change the #include as docs/repairs.md lists"},
    {"samples-headers", "The headers of the CUDA samples come from an installed samples or SDK folder.",
     "to make it last, add that folder to the include directories"},
    // Linking.
    {"device-link", "A binary with relocatable device code gets exactly one device link.",
     "to make it last, turn on separable compilation for the target, or run `cuweld migrate`"},
    {"single-device-link", "Device links that overlap, or hide code from each other, are replaced by one.",
     "to make it last, device-link only the program or shared library, and not its static libraries"},
    {"host-lto", "CUDA objects stay out of the host compiler's link-time optimization, in which they clash.",
     "to make it last, compile the .cu files without -flto"},
    {"libnvvm-path", "The device link of -dlto finds libnvvm in a toolkit from wheels.",
     "to make it last, link the toolkit's nvvm/lib64 to its lib folder"},
    {"pic-device-link", "The device link of a shared library is position-independent.", by_migrating},
    {"toolkit-libraries", "A library of the toolkit that is linked by its bare name is found in the toolkit.",
     "to make it last, link its CUDA:: target from find_package(CUDAToolkit)"},
    {"cxx-runtime", "A C target with CUDA files gets the C++ runtime that they need.",
     "to make it last, add CXX to the languages of project()"},
    {"cuda-runtime", "A binary that needs the CUDA runtime and does not link it gets it.",
     "to make it last, link CUDA::cudart_static from find_package(CUDAToolkit)"},
});

}  // namespace

std::span<const Kind> catalogue() { return repair_kinds; }

const Kind* kind_named(std::string_view name) {
  const auto* kind = std::ranges::find(repair_kinds, name, &Kind::name);
  return kind == repair_kinds.end() ? nullptr : kind;
}

Words all_names() {
  Words names;
  for (const auto& kind : repair_kinds) names.emplace_back(kind.name);
  return names;
}

}  // namespace cuweld::repair
