#include "cli/build_options.h"

#include "os/files.h"
#include "project/choose_toolchain.h"
#include "project/configure.h"
#include "project/settings.h"
#include "repair/catalogue.h"

namespace cuweld::cli {
namespace {

Words items_of(const Given& given, const std::string& option) { return split(join(given.values(option), ","), ","); }

// A bare name is for PATH; a path must still hold when the build runs elsewhere.
std::string anchored(const std::string& value) {
  return contains(value, "/") ? os::absolute_path(value).native() : value;
}

Result<> merge_definitions(Words& definitions, const Words& given) {
  const auto name_of = [](const std::string& definition) {
    return definition.substr(0, definition.find_first_of(":="));
  };
  for (const auto& definition : given) {
    if (!contains(definition, "=") || name_of(definition).empty())
      return fail("-D {} is not of the form NAME=VALUE", definition);
    std::erase_if(definitions, [&](const std::string& old) { return name_of(old) == name_of(definition); });
    definitions.push_back(definition);
  }
  return {};
}

Result<> merge_given(project::Options& options, const Given& given) {
  const auto take = [&given](const char* option, std::string& value) { value = given.value(option).value_or(value); };
  take("-G", options.generator);
  take("--preset", options.preset);
  take("--config", options.configuration);
  take("--cmake", options.cmake);
  take("--compiler", options.compiler);
  take("--toolkit", options.toolkit);
  take("--host-compiler", options.host_compiler);
  if (os::is_directory(options.toolkit) && given.has("--toolkit")) options.toolkit = os::absolute_path(options.toolkit);
  for (std::string* path : {&options.cmake, &options.compiler, &options.toolkit, &options.host_compiler})
    *path = anchored(*path);
  const std::string compiler = Path(options.compiler).filename();
  if (!compiler.empty() && !compiler.starts_with("nvcc") && !contains(compiler, "clang")) {
    const auto near = nearest(compiler, {"nvcc", "clang"});
    return fail("--compiler cannot be {}; {}", options.compiler,
                near ? formatted("did you mean {}?", *near) : "it takes nvcc, clang, or a path to one");
  }

  if (given.has("--arch")) options.architectures = join(given.values("--arch"), ",");
  CUWELD_CHECK(project::parse_arch_option(options.architectures));
  if (given.has("--debug"))
    options.debug_patterns = items_of(given, "--debug").empty() ? Words{"*"} : items_of(given, "--debug");
  if (given.has("--no-debug")) options.debug_patterns.clear();
  options.line_info = (options.line_info && !given.has("--no-debug")) || given.has("--lineinfo");
  options.fast = (options.fast || given.has("--fast")) && !given.has("--no-fast");
  options.strict = (options.strict || given.has("--strict")) && !given.has("--no-strict");
  if (given.has("--no-repair")) options.switched_off = items_of(given, "--no-repair");
  for (const auto& name : options.switched_off) {
    if (repair::kind_named(name) != nullptr) continue;
    const auto near = nearest(name, repair::all_names());
    return fail("there is no repair named {}; {}", name,
                near ? formatted("did you mean {}?", *near) : "they are " + join(repair::all_names(), ", "));
  }
  if (!given.rest.empty()) options.cmake_arguments = given.rest;
  return merge_definitions(options.definitions, given.values("-D"));
}

Path without_final_slash(const Path& path) {
  return path.has_filename() || !path.has_relative_path() ? path : path.parent_path();
}

Result<Path> source_folder_in(const Given& given, const Path& remembered) {
  Path source =
      without_final_slash(os::absolute_path(given.value("SOURCE").value_or(remembered.empty() ? "." : remembered)));
  if (source.filename() == "CMakeLists.txt") source = source.parent_path();
  if (!os::is_directory(source)) return fail("the source folder {} does not exist", source);
  if (os::is_file(source / "CMakeLists.txt")) return source;
  for (const auto& entry : os::list_directory(source)) {
    if (os::is_file(entry / "CMakeLists.txt"))
      return fail("there is no CMakeLists.txt in {}; there is one in {}", source, entry);
    if (lower_case(entry.filename().native()).starts_with("cmakelists")) {
      return fail("there is no CMakeLists.txt in {}; {} must have exactly that name", source, entry.filename());
    }
  }
  return fail("there is no CMakeLists.txt in {}; name the project's folder: cuweld build SOURCE", source);
}

Result<Path> choose_build_folder(const Given& given) {
  if (given.has("-B") || !given.has("--preset")) return build_folder_in(given);
  CUWELD_TRY(const Path source, source_folder_in(given, {}));
  CUWELD_TRY(const Path folder, project::build_directory_of_preset({.source_directory = source,
                                                                    .cmake = given.value("--cmake").value_or(""),
                                                                    .preset = *given.value("--preset")}));
  return folder.empty() ? build_folder_in(given) : folder;
}

Result<project::BuildRun> run_from(const Given& given) {
  project::BuildRun run{
      .targets = given.values("--target"), .verbose = given.has("--verbose"), .fresh = given.has("--reset")};
  if (const auto jobs = given.value("--jobs")) {
    run.jobs = parse_number(*jobs);
    if (run.jobs.value_or(0) < 1) return fail("-j cannot be {}; it takes a number of jobs, from 1", *jobs);
  }
  return run;
}

}  // namespace

Option build_folder_option() {
  return {.name = "-B", .takes = Takes::one, .value_name = "DIR", .help = "The build folder (default: ./build)"};
}

Path build_folder_in(const Given& given) {
  const char* fallback = os::exists(project::state_folder(".") / "options") ? "." : "build";
  return without_final_slash(os::absolute_path(given.value("-B").value_or(fallback)));
}

std::vector<Option> build_options() {
  return {
      {"SOURCE", "", Takes::one, "",
       "The folder of the top CMakeLists.txt (default: the last one, or the current folder)"},
      build_folder_option(),
      {"-G", "", Takes::one, "GENERATOR", "A Ninja or Makefile generator (default: Ninja, if it is installed)"},
      {"--config", "", Takes::one, "NAME", "The build type, such as Release (default: the project's own)"},
      {"--preset", "", Takes::one, "NAME", "A configure preset of the project"},
      {"--arch", "", Takes::many, "LIST",
       "GPU architectures in place of the project's: 80,86 or sm_86 or 86-real or native"},
      {"--debug", "", Takes::maybe_one, "PATTERN",
       "Compile with -g -G; with a pattern, only the targets and files that match"},
      {"--lineinfo", "", Takes::nothing, "", "Keep source lines in optimised kernels, for profilers"},
      {"--no-debug", "", Takes::nothing, "", "Take back --debug and --lineinfo"},
      {"--compiler", "", Takes::one, "nvcc|clang|PATH", "The CUDA compiler"},
      {"--toolkit", "", Takes::one, "PATH|VERSION", "The CUDA toolkit; `cuweld toolchains` lists them"},
      {"--host-compiler", "", Takes::one, "PATH", "The compiler that nvcc uses for host code"},
      {"--cmake", "", Takes::one, "PATH", "The CMake to run (default: the one on PATH)"},
      {"--strict", "", Takes::nothing, "", "Fail where a repair would be made"},
      {"--no-strict", "", Takes::nothing, "", "Take back --strict"},
      {"--no-repair", "", Takes::many, "NAME", "Switch one repair off"},
      {"--fast", "", Takes::nothing, "", "Allow shortcuts that may change the output's bytes"},
      {"--no-fast", "", Takes::nothing, "", "Take back --fast"},
      {"-D", "", Takes::many, "NAME=VALUE", "Set a CMake cache entry"},
      {"--reset", "", Takes::nothing, "", "Forget the folder's options and CMake's cache first"},
      {"--target", "-t", Takes::many, "NAME", "Build only this target, this time"},
      {"--jobs", "-j", Takes::one, "N", "Run N jobs at once, this time"},
      {"--verbose", "-v", Takes::nothing, "", "Show every command and every kernel, this time"},
      {"--trace", "", Takes::one, "FILE", "Write a Perfetto trace of this build's compiles"},
  };
}

Result<BuildRequest> build_request_from(const Given& given) {
  CUWELD_TRY(project::BuildRun run, run_from(given));
  CUWELD_TRY(const Path folder, choose_build_folder(given));
  if (os::exists(folder) && !os::is_directory(folder)) return fail("the build folder {} is a file", folder);
  const project::Options empty{.build_directory = folder};
  CUWELD_TRY(project::Options options, run.fresh ? empty : project::read_options(folder));

  const Path owner = project::cache_entry(folder, "CMAKE_HOME_DIRECTORY");
  CUWELD_TRY(options.source_directory, source_folder_in(given, owner.empty() ? options.source_directory : owner));
  if (!owner.empty() && os::real_path(owner) != os::real_path(options.source_directory)) {
    return fail("the build folder {} belongs to another source, {}; name another folder with -B", folder, owner);
  }
  const std::string old_preset = options.preset;
  CUWELD_CHECK(merge_given(options, given));
  // CMake cannot change the generator of a cache.
  const std::string generator = project::cache_entry(folder, "CMAKE_GENERATOR");
  run.fresh |= !generator.empty() &&
               ((!options.generator.empty() && options.generator != generator) || options.preset != old_preset);
  const auto trace = given.value("--trace");
  return BuildRequest{options, run, trace ? os::absolute_path(*trace) : Path()};
}

}  // namespace cuweld::cli
