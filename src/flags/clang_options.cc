#include "flags/clang_options.h"

#include <algorithm>
#include <array>

namespace cuweld::flags {
namespace {

constexpr std::string_view numbered_diagnostics = "clang's warnings have names, not nvcc's numbers";

constexpr auto clang_rows = std::to_array<ClangRow>({
    {"--define-macro", "", "-D{}"},
    {"--undefine-macro", "", "-U{}"},
    {"--include-path", "", "-I{}"},
    {"--system-include", "", "-isystem {}"},
    {"--pre-include", "", "-include {}"},
    {"--std", "", "-std={}"},
    {"--generate-dependencies-with-compile", "", "-MD"},
    {"--generate-nonsystem-dependencies-with-compile", "", "-MMD"},
    {"--dependency-output", "", "-MF {}"},
    {"--dependency-target-name", "", "-MT {}"},
    {"--generate-dependency-targets", "", "-MP"},
    {"--debug", "", "-Xarch_host -g"},
    {"--optimize", "", "-Xarch_host -O{}"},
    {"--profile", "", "-Xarch_host -pg"},
    {"--no-exceptions", "", "-fno-exceptions"},
    {"--ftemplate-depth", "", "-ftemplate-depth={}"},
    {"--ftemplate-backtrace-limit", "", "-ftemplate-backtrace-limit={}"},
    {"--frandom-seed", "", "-frandom-seed={}"},
    {"--keep", "", "-save-temps=obj"},
    {"--save-temps", "", "-save-temps=obj"},
    {"--verbose", "", "-v"},
    {"--dryrun", "", "-###"},
    {"--version", "", "--version"},
    {"--help", "", "--help"},

    {"--ptxas-options", "", "-Xcuda-ptxas {}"},
    {"--fatbin-options", "", "-Xcuda-fatbinary {}"},
    {"--resource-usage", "", "-Xcuda-ptxas -v"},
    {"--maxrregcount", "", "-Xcuda-ptxas --maxrregcount={}"},
    {"--entries", "", "-Xcuda-ptxas --entry={}"},
    {"--no-compress", "", "-Xcuda-fatbinary --compress=false"},
    {"--compress-mode", "", "-Xcuda-fatbinary --compress-mode={}"},
    {"--default-stream", "per-thread", "-fgpu-default-stream=per-thread -DCUDA_API_PER_THREAD_DEFAULT_STREAM=1"},
    {"--default-stream", "", ""},
    {"--expt-relaxed-constexpr", "", "-D__CUDACC_RELAXED_CONSTEXPR__"},
    {"--extended-lambda", "", "-D__CUDACC_EXTENDED_LAMBDA__"},
    {"--expt-extended-lambda", "", "-D__CUDACC_EXTENDED_LAMBDA__"},

    {"--disable-warnings", "", "-w -Xcuda-ptxas --disable-warnings"},
    {"--Werror", "all-warnings", "-Werror"},
    {"--Werror", "reorder", "-Werror=reorder"},
    {"--Werror", "deprecated-declarations", "-Werror=deprecated-declarations"},
    {"--Werror", "cross-execution-space-call", ""},
    {"--Wreorder", "", "-Wreorder"},
    {"--Wno-deprecated-declarations", "", "-Wno-deprecated-declarations"},
    {"--Wno-deprecated-gpu-targets", "", ""},
    {"--diag-error", "", "", numbered_diagnostics},
    {"--diag-suppress", "", "", numbered_diagnostics},
    {"--diag-warn", "", "", numbered_diagnostics},
    {"--display-error-number", "", "", numbered_diagnostics},
    {"--no-display-error-number", "", ""},

    {"--library", "", "-l{}"},
    {"--library-path", "", "-L{}"},
    {"--linker-options", "", "-Xlinker {}"},
    {"--shared", "", "-shared"},

    {"--m64", "", ""},
    {"--machine", "64", ""},
    {"--forward-unknown-to-host-compiler", "", ""},
    {"--forward-unknown-to-host-linker", "", ""},
    {"--forward-unknown-opts", "", ""},
    {"--allow-unsupported-compiler", "", ""},
    {"--static-global-template-stub", "false", ""},
    {"--device-entity-has-hidden-visibility", "false", ""},
    {"--threads", "", ""},  // The output is the same.
    {"--jobserver", "", ""},
    {"--compiler-bindir", "", "", "clang is its own host compiler"},
    {"--cudafe-options", "", "", "clang does not run cudafe++"},
    {"--cicc-options", "", "", "clang does not run cicc"},
    {"--dlink-time-opt", "", "", "device code is linked without link-time optimisation"},
    {"--lto", "", "", "device code is linked without link-time optimisation"},
});

constexpr auto host_pass_prefixes = std::to_array<std::string_view>({"-O",
                                                                     "-g",
                                                                     "-pg",
                                                                     "-flto",
                                                                     "-ffat-lto",
                                                                     "-fsanitize",
                                                                     "-fstack-protector",
                                                                     "-fcf-protection",
                                                                     "-fprofile-",
                                                                     "-ftest-coverage",
                                                                     "-ffast-math",
                                                                     "-fno-fast-math",
                                                                     "-ffp-contract",
                                                                     "-ffp-model",
                                                                     "-ffinite-math",
                                                                     "-funsafe-math",
                                                                     "-fassociative-math",
                                                                     "-freciprocal-math",
                                                                     "-fno-signed-zeros",
                                                                     "-frounding-math",
                                                                     "-ftrapv"});

}  // namespace

const ClangRow* clang_row_for(std::string_view name, std::string_view value) {
  const auto* row = std::ranges::find_if(clang_rows, [&](const ClangRow& candidate) {
    return candidate.name == name && (candidate.value.empty() || candidate.value == value);
  });
  return row == clang_rows.end() ? nullptr : row;
}

bool is_for_host_pass_only(std::string_view word) {
  return std::ranges::any_of(host_pass_prefixes, [&](std::string_view prefix) { return word.starts_with(prefix); });
}

}  // namespace cuweld::flags
