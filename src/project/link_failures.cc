#include "project/link_failures.h"

#include "os/files.h"

namespace cuweld::project {
namespace {

// "run" of "undefined reference to `ns::run<int>(int)'".
Words missing_names_in(std::string_view output) {
  Words names;
  for (const auto line : lines_of(output)) {
    for (const std::string_view marker : {"undefined reference to ", "undefined symbol: "}) {
      const size_t at = line.find(marker);
      if (at == std::string_view::npos) continue;
      const std::string_view symbol = line.substr(at + marker.size());
      const Words parts = split(symbol.substr(0, symbol.find_first_of("(<[")), " `':*&~");
      if (!parts.empty() && !has_element(names, parts.back())) names.push_back(parts.back());
    }
  }
  return names;
}

// Those with a .cu file that mentions a missing name.
Words targets_to_claim(const std::vector<Fields>& candidates, const Words& missing, const Settings& settings) {
  Words targets;
  for (const auto& candidate : candidates) {
    const auto mentions_missing = [&](const std::string& source) {
      const std::string text = os::read_file(source).value_or("");
      const repair::Failure as_text{text, settings.toolkit};
      return std::ranges::any_of(missing, [&](const std::string& name) { return as_text.names(name); });
    };
    if (std::ranges::any_of(split(candidate.one("sources"), ";"), mentions_missing))
      targets.push_back(candidate.one("target"));
  }
  return targets;
}

bool misses_toolkit_library(std::string_view errors, const toolchain::Toolkit& toolkit) {
  return std::ranges::any_of(lines_of(errors), [&](std::string_view line) {
    if (!contains(line, "cannot find -l") && !contains(line, "unable to find library -l")) return false;
    const Words words = split(line.substr(line.rfind(" -l") + 3), ": ");
    return !words.empty() && toolkit.target.find_library(words[0]);
  });
}

// A legacy object has this in its name.
bool names_legacy_object(std::string_view errors) { return contains(errors, "_generated_"); }

}  // namespace

std::vector<Fields> unclaimed_targets(const Settings& settings) {
  if (has_element(settings.policy.switched_off, "cu-without-language")) return {};
  const Path file = state_folder(settings.build_directory) / "unclaimed";
  return read_fields(file, "unclaimed").value_or(Fields{}).groups("target");
}

bool may_need_repair(const Words& command) {
  const auto is_telling = [](const std::string& word) {
    return word == "-shared" || starts_with_any(word, {"-lcu", "-lnv", "-lnpp"});
  };
  const Words driver = split(Path(command.empty() ? "" : command[0]).filename().native(), "-");
  const auto links_c = [](const std::string& part) { return has_element(Words{"cc", "gcc", "clang"}, part); };
  return std::ranges::any_of(command, is_telling) || std::ranges::any_of(driver, links_c);
}

std::optional<repair::Remedy> link_remedy(std::string_view errors, const Settings& settings) {
  if (misses_toolkit_library(errors, settings.toolkit)) {
    const std::string folder = settings.toolkit.target.library_directory;
    return repair::Remedy{"toolkit-libraries",
                          "a library of the toolkit is linked by its bare name; looking in " + folder,
                          {"-L" + folder, "-Xlinker", "-rpath", "-Xlinker", folder}};
  }
  const auto is_of_cxx_runtime = [](const std::string& name) { return starts_with_any(name, {"__cxa_", "__gxx_"}); };
  if (names_legacy_object(errors) && std::ranges::any_of(missing_names_in(errors), is_of_cxx_runtime)) {
    return repair::Remedy{
        "cxx-runtime", "CUDA files are C++, and the target is linked as C; adding libstdc++", {"-lstdc++"}};
  }
  return std::nullopt;
}

std::optional<LinkWish> link_wish(std::string_view errors, const std::vector<Fields>& unclaimed,
                                  const Settings& settings) {
  if (const Words targets = targets_to_claim(unclaimed, missing_names_in(errors), settings); !targets.empty()) {
    return LinkWish{{.claimed_targets = targets}, "the link needs the .cu files of " + join(targets, ", ")};
  }
  if (names_legacy_object(errors) && contains(errors, "recompile with -fPIC") && !settings.position_independent &&
      !has_element(settings.policy.switched_off, "position-independent-code")) {
    return LinkWish{{.position_independent = true}, "a shared library needs position-independent CUDA objects"};
  }
  return std::nullopt;
}

}  // namespace cuweld::project
