#include "project/choose_toolchain.h"

#include "os/files.h"
#include "project/cuda_compiler.h"
#include "project/wishes.h"
#include "repair/command.h"
#include "toolchain/compilers.h"
#include "toolchain/search.h"

namespace cuweld::project {
namespace {

bool is_resolved_later(const std::string& name) { return name == "native" || name == "all" || name == "all-major"; }

// "clang", a path, or nothing where nvcc compiles.
std::string wanted_clang(const Fields& request) {
  const std::string compiler = request.one("COMPILER");
  if (compiler.empty()) return request.one("named_clang");
  return Path(compiler).filename().native().starts_with("nvcc") ? "" : compiler;
}

Result<toolchain::Needs> needs_of(const Fields& request) {
  toolchain::Needs needs{.at_least = toolchain::parse_version(request.one("at_least")),
                         .at_most = toolchain::parse_version(request.one("at_most")),
                         .processor = request.one("named_target").empty() ? request.one("processor") : ""};
  // An exact "12" admits every 12.x.
  if (needs.at_most && !contains(request.one("at_most"), ".")) needs.at_most->minor = 99;
  CUWELD_TRY(const auto choices, parse_arch_option(request.one("ARCH")));
  for (const auto& choice : choices) needs.architectures.push_back(choice.architecture);
  if (const std::string clang = wanted_clang(request); !clang.empty()) {
    if (clang == "clang" || clang == "clang++") {
      for (const auto& found : toolchain::find_compilers()) {
        if (found.family == toolchain::Compiler::Family::clang) needs.clang = std::max(needs.clang, found.major);
      }
    } else {
      CUWELD_TRY(const auto named, toolchain::compiler_at(clang));
      needs.clang = named.major;
    }
  }
  return needs;
}

// Nothing, if the choice is left to the search.
Result<std::optional<toolchain::ToolkitChoice>> named_toolkit(const Fields& request, const toolchain::Needs& needs,
                                                              repair::Ledger& ledger) {
  if (!request.one("TOOLKIT").empty()) return toolchain::choose_toolkit(needs, request.one("TOOLKIT"));
  if (const Path compiler = request.one("COMPILER"); compiler.has_parent_path() && wanted_clang(request).empty()) {
    return toolchain::choose_toolkit(needs, compiler, "--compiler");
  }
  const std::string named = request.one("named_toolkit");
  if (named.empty() || named == "nvcc") return std::nullopt;
  const std::string variable = request.one("named_by");
  auto choice = toolchain::choose_toolkit(needs, named, variable);
  const std::string change = formatted("there is no toolkit at {}; using one that is installed", named);
  if (choice || request.is_on("named_by_user") || !ledger.admit({"missing-toolkit", change, variable})) return choice;
  return std::nullopt;
}

Result<toolchain::ToolkitChoice> searched_toolkit(Settings& settings, const toolchain::Needs& needs,
                                                  repair::Ledger& ledger) {
  const Wishes wishes = read_wishes(settings.build_directory);
  if (os::is_file(wishes.nvcc) && ledger.admit({"other-toolkit", wishes.reason})) {
    settings.toolkit_is_fixed = true;
    return toolchain::choose_toolkit(needs, wishes.nvcc, "the project's sources");
  }
  CUWELD_TRY(auto choice, toolchain::choose_toolkit(needs));
  if (choice.passed_over &&
      !ledger.admit({"other-toolkit", formatted("{}; using {}", choice.reason, choice.toolkit.name())})) {
    return toolchain::choose_toolkit();
  }
  // A variable of the environment is the user's setting too.
  settings.toolkit_is_fixed = choice.passed_over || contains(choice.toolkit.found_by, "CUDA");
  return choice;
}

Result<> choose_target(Settings& settings, const Fields& request) {
  const std::string processor = request.one("processor");
  const std::string named = request.one("named_target");
  settings.cross_compiling = !processor.empty();
  if (named.empty() && processor.empty()) return {};
  const auto target = named.empty() ? settings.toolkit.target_for(processor) : toolchain::target_at(named);
  if (!target && !named.empty()) return fail("CUDA_TOOLKIT_TARGET_DIR: {} has no CUDA headers and libraries", named);
  if (!target) {
    return fail("{} has no headers and libraries for {}; install its cross packages, or set CUDA_TOOLKIT_TARGET_DIR",
                settings.toolkit.name(), processor);
  }
  settings.toolkit.target = *target;
  return {};
}

Result<> choose_compilers(Settings& settings, const Fields& request) {
  if (const std::string clang = wanted_clang(request); !clang.empty()) {
    CUWELD_TRY(const auto choice, toolchain::choose_clang(settings.toolkit, clang));
    settings.clang = choice.compiler.path;
    settings.clang_major = choice.compiler.major;
  }
  if (request.one("HOST_COMPILER").empty()) return {};
  const auto host = toolchain::compiler_at(request.one("HOST_COMPILER"));
  if (!host) return fail("--host-compiler: {}", host.error().message);
  if (!toolchain::accepts_as_host(settings.toolkit, *host)) {
    return fail("--host-compiler: {} does not take {}; `cuweld toolchains` lists the pairs that work",
                settings.toolkit.name(), host->name());
  }
  settings.host_compiler = host->path;
  return {};
}

Result<> choose_architectures(Settings& settings, const Fields& request, repair::Ledger& ledger) {
  const toolchain::Toolkit& toolkit = settings.toolkit;
  CUWELD_TRY(auto choices, parse_arch_option(request.one("ARCH")));
  for (const auto& choice : choices) {
    const flags::Architecture wanted = choice.architecture;
    if (toolkit.architectures.empty() || toolkit.builds(wanted) || wanted < toolkit.architectures.front()) continue;
    const auto releases = toolchain::releases_building(wanted);
    return fail("--arch: {} cannot build {}; {}", toolkit.name(), wanted.sm(),
                releases ? "that needs " + releases->text() : "no known release can");
  }
  for (const auto& name : split(request.one("ARCH"), ",; ")) {
    if (!is_resolved_later(name)) continue;
    const auto more =
        name == "native" ? repair::native_choices(toolkit, ledger, "--arch native") : all_choices(toolkit, name);
    if (more.empty()) return fail("--arch {}: there is no GPU to detect; name an architecture, such as 86", name);
    append(choices, more);
  }
  for (const auto& choice : choices) settings.architectures.push_back(choice.text());
  return {};
}

}  // namespace

Result<std::vector<flags::ArchitectureChoice>> parse_arch_option(const std::string& list) {
  Words names = split(list, ",; ");
  std::erase_if(names, is_resolved_later);
  if (names.empty()) return {};
  auto choices = flags::parse_choices(join(names, ","));
  if (!choices) return fail("--arch: {}", choices.error().message);
  return choices;
}

Result<ToolchainChoice> choose_toolchain(Settings& settings, const Fields& request, repair::Ledger& ledger) {
  CUWELD_TRY(const auto needs, needs_of(request));
  CUWELD_TRY(const auto named, named_toolkit(request, needs, ledger));
  settings.toolkit_is_fixed = named.has_value();
  const auto choice = named ? *named : searched_toolkit(settings, needs, ledger);
  if (!choice) return ToolchainChoice{.none_found = choice.error().message};
  settings.toolkit = choice->toolkit;
  CUWELD_CHECK(choose_target(settings, request));
  CUWELD_CHECK(choose_compilers(settings, request));
  CUWELD_CHECK(choose_architectures(settings, request, ledger));
  std::string description = formatted("{} in {} ({})", settings.toolkit.name(), settings.toolkit.root, choice->reason);
  if (!settings.clang.empty()) description += formatted(", compiled by {}", settings.clang);
  return ToolchainChoice{.description = description};
}

}  // namespace cuweld::project
