// The toolkit, the host compiler, the C library and CMake.
#include "diagnose/doctor.h"
#include "os/environment.h"
#include "toolchain/ask.h"
#include "toolchain/places.h"

namespace cuweld::diagnose {

Findings check_toolkit(const Machine& machine) {
  using enum Finding::Level;
  if (!machine.choice) return {{problem, machine.choice.error().message}};
  const auto& toolkit = machine.choice->toolkit;
  Findings findings{
      {ok, formatted("CUDA {} at {} ({})", toolkit.version.full_text(), toolkit.root, machine.choice->reason)}};
  if (toolkit.target.name.empty()) {
    findings.push_back({problem, "it has nvcc, but not the runtime's headers", "install cuda-cudart-dev beside it"});
  }
  for (const auto& place : toolchain::preferred_places()) {
    if (place.is_setting && !toolchain::nvcc_at(place.path)) {
      findings.push_back(
          {warning, formatted("{} is {}, where there is no nvcc", place.found_by, place.path), "correct or unset it"});
    }
  }
  const auto on_path = os::find_program("nvcc");
  const auto other = on_path ? toolchain::nvcc_at(*on_path) : std::nullopt;
  if (!on_path || (other && *other != toolkit.nvcc)) {
    findings.push_back({note,
                        on_path ? formatted("other tools will take the nvcc on PATH, {}", *on_path)
                                : "nvcc is not on PATH, where other tools look",
                        formatted("put {} first on PATH", toolkit.nvcc.parent_path())});
  }
  Words others;
  for (const auto& found : toolchain::find_toolkits()) {
    if (found.nvcc != toolkit.nvcc) others.push_back(found.version.text());
  }
  if (!others.empty()) findings.push_back({ok, formatted("also installed: CUDA {}", join(others, ", "))});
  return findings;
}

Findings check_host_compiler(const Machine& machine) {
  using enum Finding::Level;
  if (!machine.choice) return {};
  if (!machine.host) return {{problem, machine.host.error().message}};
  const auto& [compiler, reason, passed_over] = *machine.host;
  if (!passed_over)
    return {{ok, formatted("{} at {} suits {}", compiler.name(), compiler.path, machine.toolkit()->name())}};
  return {{warning, formatted("{}; cuweld will use {}", reason, compiler.name()),
           formatted("for other tools, set CUDAHOSTCXX and NVCC_CCBIN to {}", compiler.path)}};
}

Findings check_c_library(const Machine& machine) {
  using enum Finding::Level;
  if (!machine.host) return {};
  // The compiler is asked, as conda's brings a C library of its own.
  const auto macros =
      toolchain::ask({machine.host->compiler.path, "-x", "c++", "-E", "-dM", "-include", "features.h", "/dev/null"});
  if (!macros)
    return {{problem, "the C library's headers are missing: " + macros.error().message, "install libc6-dev"}};
  const auto major = toolchain::version_after(*macros, "#define __GLIBC__ ");
  const auto minor = toolchain::version_after(*macros, "#define __GLIBC_MINOR__ ");
  if (!major || !minor) return {{warning, "the C library is not glibc, the only one that the toolkit is made for"}};
  const toolchain::Version glibc{major->major, minor->major};
  const auto& toolkit = *machine.toolkit();
  if (!toolchain::clashes_with_glibc(toolkit.version, glibc))
    return {{ok, formatted("glibc {} suits {}", glibc.text(), toolkit.name())}};
  // Some distributions patch the toolkit's header, so the test kernel has the last word.
  return {{warning,
           formatted("glibc {} declares cospi, sinpi or rsqrt otherwise than {} does", glibc.text(), toolkit.name()),
           "use a newer toolkit, or a container with an older glibc; another gcc will not help"}};
}

Findings check_cmake(const Machine& /*machine*/) {
  using enum Finding::Level;
  constexpr toolchain::Version oldest{3, 24};
  const auto cmake = os::find_program("cmake");
  const auto version =
      cmake ? toolchain::version_after(toolchain::ask({*cmake, "--version"}).value_or(""), "version ") : std::nullopt;
  const std::string fix = formatted("install CMake {} or later", oldest.text());
  if (!version) return {{problem, cmake ? formatted("{} does not work", *cmake) : "cmake is not on PATH", fix}};
  const std::string text = formatted("CMake {} at {}", version->full_text(), *cmake);
  if (*version < oldest) return {{problem, text + " is too old for cuweld", fix}};
  if (os::find_program("ninja")) return {{ok, text + ", with ninja"}};
  if (os::find_program("make")) return {{ok, text + ", with make"}};
  return {{problem, text + " has neither ninja nor make to build with", "install ninja-build"}};
}

}  // namespace cuweld::diagnose
