#include "diagnose/signs.h"

#include <array>

namespace cuweld::diagnose {
namespace {

constexpr auto all_sign_rows = std::to_array<SignRow>({
    {Sign::cuda_version, "/cuda-{}/"},
    {Sign::cuda_version, "CUDA\\v{}\\"},
    {Sign::cuda_version, "CUDA/v{}/"},
    {Sign::cuda_version, "BuildCustomizations\\CUDA {}.targets"},
    {Sign::cuda_version, "CUDA compiler identification is NVIDIA {}"},
    {Sign::cuda_version, "Cuda compilation tools, release {},"},
    {Sign::cuda_version, "Found CUDA{}version '{}'"},
    {Sign::mentions_cuda, "CUDA"},
    {Sign::mentions_cuda, "cuda"},
    {Sign::mentions_cuda, "nvcc"},
    {Sign::mentions_cu_file, ".cu.o"},
    {Sign::mentions_cu_file, ".cu("},
    {Sign::fermi_or_older, "compute_2"},
    {Sign::fermi_or_older, "sm_2"},
    {Sign::build_folder, "Build files have been written to: {}"},
    {Sign::build_folder, "Entering directory '{}'"},
    {Sign::failed_target, "*** [{}CMakeFiles/{}.dir/"},

    {Sign::unsupported_architecture, "fatal : Unsupported gpu architecture '{}'"},
    {Sign::unsupported_architecture, "fatal: Unsupported gpu architecture '{}'"},
    {Sign::unsupported_architecture, "Value '{}' is not defined for option 'gpu-"},
    {Sign::unsupported_architecture, "error: GPU arch {} is supported by CUDA versions"},
    {Sign::no_gpu_for_native, "is set to 'native', but no"},
    {Sign::no_nvcc, "No CMAKE_CUDA_COMPILER could be found"},
    {Sign::no_nvcc, "Specify CUDA_TOOLKIT_ROOT_DIR"},
    {Sign::no_nvcc, "Failed to find nvcc"},
    {Sign::no_nvcc, "Could not find nvcc"},
    {Sign::no_nvcc, "Could not find 'nvcc'"},
    {Sign::no_nvcc, "nvcc: command not found"},
    {Sign::no_nvcc, "nvcc: Command not found"},
    {Sign::no_nvcc, "nvcc: not found"},
    {Sign::no_nvcc, "nvcc: No such file or directory"},
    {Sign::no_nvcc, "nvcc': No such file or directory"},
    {Sign::no_nvcc, "No such file or directory: '{}nvcc'"},
    {Sign::no_nvcc, "'nvcc' is not recognized as"},
    {Sign::no_visual_studio_toolset, "No CUDA toolset found"},
    {Sign::gcc_too_new, "nsupported GNU version{}later than {} are not"},
    {Sign::gcc_too_new, "unsupported GNU version! gcc {} and up are not"},
    {Sign::clang_too_new, "unsupported clang version! clang version must be less than {} and"},
    {Sign::visual_studio_refused, "unsupported Microsoft Visual Studio version! Only the versions {} are supported"},
    {Sign::visual_studio_refused, "STL1002: Unexpected compiler version, expected CUDA"},
    {Sign::host_headers_too_new, "std_function.h:{}error: parameter packs not expanded with"},
    {Sign::host_headers_too_new, "error: identifier '_Float32' is undefined"},
    {Sign::glibc_clash, "exception specification is incompatible with that of previous function '{}'"},
    {Sign::clang_too_old, "__clang_cuda_runtime_wrapper.h:{}'texture_fetch_functions.h' file not found"},
    {Sign::clang_too_old, "__clang_cuda_texture_intrinsics.h:{}no template named 'texture'"},
    {Sign::killed, "nvcc error : '{}' died due to signal 9"},
    {Sign::killed, "Killed signal terminated program {}"},
    {Sign::killed, "internal compiler error: Killed (program {})"},
    {Sign::killed, "ptxas fatal : Memory allocation failure"},
    {Sign::killed, "LLVM ERROR: out of memory"},
    {Sign::killed, "atastrophic error: out of memory"},
    {Sign::killed, "atastrophic error : out of memory"},
    {Sign::killed, "virtual memory exhausted"},
    {Sign::killed, "cc1plus: out of memory"},
    {Sign::bare_killed, "Killed"},

    {Sign::no_linker_language, "Cannot determine link language for target '{}'"},
    {Sign::no_linker_language, "can not determine linker language for target: {}"},
    {Sign::no_cuda_rule, "CMAKE_CUDA_COMPILE_{}"},
    {Sign::bad_generator_expression, "Error evaluating generator expression:"},
    {Sign::minimum_too_low, "Compatibility with CMake < 3.5 has been removed"},
    {Sign::removed_policy, "Policy {} may not be set to OLD behavior"},
    {Sign::module_removed, "By not providing 'FindCUDA.cmake'"},
    {Sign::unknown_cuda_command, "Unknown CMake command '{}'"},
    {Sign::error_in_module, "CMake Error at {}/FindC{}.cmake:"},
    {Sign::library_variable_unset, "CUDA_{}_LIBRARY (ADVANCED)"},
    {Sign::library_variable_unset, "CUDA::{}"},

    {Sign::repeated_option, "nvcc fatal : redefinition of argument '{}'"},
    {Sign::unknown_option, "nvcc fatal : Unknown option '{}'"},
    {Sign::joined_flags, "Unknown option '{} -"},
    {Sign::joined_flags, "unrecognized command-line option '{}'"},
    {Sign::stray_word, "nvcc fatal : A single input file is required"},
    {Sign::stray_word, "nvcc fatal : Don't know what to do with '{}'"},
    {Sign::debug_with_line_info, "'--device-debug (-G)' overrides '--generate-line-info"},
    {Sign::debug_with_line_info, "Conflicting options --device-debug and --generate-line-info"},
    {Sign::standard_too_old, "Thrust requires at least C++{}"},
    {Sign::standard_too_old, "CUB requires at least C++{}"},
    {Sign::standard_too_old, "libcu++ requires at least C++{}"},
    {Sign::missing_header, "fatal error: {}: No such file"},
    {Sign::missing_header, "error: '{}' file not found"},
    {Sign::missing_header, "Cannot open include file: '{}'"},
    {Sign::missing_header, "cannot open source file '{}'"},
    {Sign::missing_header, "C1083: {}'{}'"},
    {Sign::undefined_name, "identifier '{}' is undefined"},
    {Sign::undefined_name, "error: '{}' was not declared"},
    {Sign::undefined_name, "error: '{}' does not name a type"},
    {Sign::undefined_name, "use of undeclared identifier '{}'"},
    {Sign::undefined_name, "error C3861: '{}'"},
    {Sign::missing_member, "cudaDeviceProp' has no member '{}'"},
    {Sign::missing_member, "cudaDeviceProp'{} has no member named '{}'"},
    {Sign::missing_member, "no member named '{}' in 'cudaDeviceProp'"},
    {Sign::missing_member, "C2039: '{}': is not a member of 'cudaDeviceProp'"},
    {Sign::memory_location, "convert {}'int' to 'cudaMemLocation'"},
    {Sign::texture_template, ": texture is not a template"},
    {Sign::texture_template, ": surface is not a template"},
    {Sign::texture_template, "no template named 'texture'"},
    {Sign::unsynchronised_instruction, "error : Instruction '{}' without '.sync'"},
    {Sign::unresolved_device_function, "Unresolved extern function '{}'"},
    {Sign::cub_mismatch, "version of CUB in your include path is not compatible"},
    {Sign::cccl_line, "{}/cub/{}"},
    {Sign::cccl_line, "{}/thrust/{}"},

    {Sign::undefined_symbol, "undefined reference to '{}'"},
    {Sign::undefined_symbol, "undefined reference to'{}'"},  // Markdown eats the space.
    {Sign::undefined_symbol, "undefined reference to symbol '{}'"},
    {Sign::undefined_symbol, "error: undefined symbol: {}"},
    {Sign::undefined_symbol, "error: undefined hidden symbol: {}"},
    {Sign::unresolved_symbol, "LNK2019{}"},
    {Sign::unresolved_symbol, "LNK2001{}"},
    {Sign::linker_hint, "did you mean to declare {} as extern 'C'?"},
    {Sign::linker_hint, "did you mean: extern 'C' {}"},
    {Sign::hidden_symbol, "hidden symbol '{}' isn't defined"},
    {Sign::hidden_symbol, "hidden symbol '{}' in {} is referenced by DSO"},
    {Sign::template_stub_warning, "-static-global-template-stub=true' in whole program"},
    {Sign::defined_twice, "multiple definition of '{}'"},
    {Sign::defined_twice, "error: duplicate symbol: {}"},
    {Sign::defined_twice, "LNK2005: {} already defined"},
    {Sign::device_defined_twice, "Multiple definition of '{}' in '{}', first defined in '{}'"},
    {Sign::not_position_independent, "relocation R_{} against {}recompile with -fPIC"},
    {Sign::library_not_found, "cannot find -l{}"},
    {Sign::library_not_found, "cannot find -lCUDA_{}_LIBRARY-NOTFOUND"},
    {Sign::library_not_found, "unable to find library -l{}"},
    {Sign::library_not_found, "LNK1181: cannot open input file '{}.lib'"},

    {Sign::no_kernel_image, "no kernel image is available for execution"},
    {Sign::no_kernel_image, "cudaErrorNoKernelImageForDevice"},
    {Sign::no_kernel_image, "CUDA_ERROR_NO_BINARY_FOR_GPU"},
    {Sign::ptx_too_new, "PTX was compiled with an unsupported toolchain"},
    {Sign::ptx_too_new, "cudaErrorUnsupportedPtxVersion"},
    {Sign::ptx_too_new, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION"},
    {Sign::ptx_too_new, "CUDA error 222{}"},
    {Sign::ptx_too_new, "CUDA error: 222{}"},
    {Sign::driver_too_old, "CUDA driver version is insufficient for CUDA runtime version"},
    {Sign::out_of_resources, "too many resources requested for launch"},
    {Sign::out_of_resources, "cudaErrorLaunchOutOfResources"},
});

}  // namespace

std::span<const SignRow> sign_rows() { return all_sign_rows; }

std::optional<Words> match(std::string_view pattern, std::string_view line) {
  Words captures;
  for (bool capturing = false;; capturing = true) {
    const size_t gap = pattern.find("{}");
    const std::string_view literal = pattern.substr(0, gap);
    const bool takes_the_rest = capturing && literal.empty();
    const size_t found = takes_the_rest ? line.size() : line.find(literal);
    if (found == std::string_view::npos) return std::nullopt;
    if (capturing) captures.emplace_back(line.substr(0, found));
    if (gap == std::string_view::npos) return captures;
    line.remove_prefix(found + literal.size());
    pattern.remove_prefix(gap + 2);
  }
}

}  // namespace cuweld::diagnose
