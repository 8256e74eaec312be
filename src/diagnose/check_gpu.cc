// The driver and the GPUs, against the toolkit.
#include "diagnose/doctor.h"

namespace cuweld::diagnose {
namespace {

std::string toolkit_that_fits(const toolchain::Needs& needs, const std::string& otherwise) {
  for (const auto& toolkit : toolchain::find_toolkits()) {
    if (toolchain::unmet_needs(toolkit, needs).empty()) return "use --toolkit " + toolkit.version.text();
  }
  return otherwise;
}

}  // namespace

Findings check_driver(const Machine& machine) {
  using enum Finding::Level;
  if (!machine.driver) {
    const std::string& message = machine.driver.error().message;
    return {{warning, "nvidia-smi fails: " + message,
             contains(message, "mismatch") ? "reboot, so that the updated driver's kernel module is loaded"
                                           : "reinstall the driver; in a container, pass the GPU in (--gpus all)"}};
  }
  if (!*machine.driver) {
    return {{note, machine.gpus.empty() ? "no NVIDIA driver: programs can be built here, but not run"
                                        : "nvidia-smi is not installed, so the driver's version is unknown"}};
  }
  const auto& [version, cuda] = **machine.driver;
  const std::string text = formatted("driver {} serves up to CUDA {}", version, cuda.text());
  const toolchain::Toolkit* toolkit = machine.toolkit();
  if (toolkit == nullptr || toolkit->version.release() <= cuda) return {{ok, text}};
  if (toolkit->version.major > cuda.major) {
    return {{problem, formatted("{}, so programs built with {} will not start", text, toolkit->name()),
             "update the driver, or " + toolkit_that_fits({.at_most = toolchain::Version{cuda.major, 99}},
                                                          formatted("install CUDA {}", cuda.major))}};
  }
  return {{warning, formatted("{}: it runs the machine code of {}, but not its PTX (error 222)", text, toolkit->name()),
           "build for the GPU's own architecture (--arch native), or update the driver"}};
}

Findings check_gpus(const Machine& machine) {
  using enum Finding::Level;
  if (machine.gpus.empty()) return {{note, "no GPU is visible, so `native` has no meaning here"}};
  Findings findings;
  const toolchain::Toolkit* toolkit = machine.toolkit();
  for (const auto& [name, architecture, uuid] : machine.gpus) {
    const std::string text = formatted("{} ({})", name, architecture.sm());
    if (toolkit == nullptr || toolkit->builds(architecture)) {
      findings.push_back({ok, text});
      continue;
    }
    const auto releases = toolchain::releases_building(architecture);
    const std::string fix = toolkit_that_fits({.architectures = {architecture}},
                                              "install " + (releases ? releases->text() : "a newer CUDA"));
    if (!toolkit->architectures.empty() && architecture < toolkit->architectures.front()) {
      findings.push_back({problem, formatted("{} is too old for {}", text, toolkit->name()), fix});
    } else {
      findings.push_back(
          {warning, formatted("{} is unknown to {}, and can run only its PTX", text, toolkit->name()), fix});
    }
  }
  return findings;
}

}  // namespace cuweld::diagnose
