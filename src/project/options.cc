#include "project/options.h"

#include "os/files.h"
#include "project/settings.h"

namespace cuweld::project {

Result<Options> read_options(const Path& build_directory) {
  const Path path = state_folder(build_directory) / "options";
  if (!os::exists(path)) return Options{.build_directory = build_directory};
  CUWELD_TRY(const Fields fields, read_fields(path, "options"));
  return Options{.source_directory = fields.one("source-directory"),
                 .build_directory = build_directory,
                 .cmake = fields.one("cmake"),
                 .generator = fields.one("generator"),
                 .preset = fields.one("preset"),
                 .configuration = fields.one("configuration"),
                 .architectures = fields.one("architectures"),
                 .compiler = fields.one("compiler"),
                 .toolkit = fields.one("toolkit"),
                 .host_compiler = fields.one("host-compiler"),
                 .debug_patterns = fields.all("debug"),
                 .line_info = fields.is_on("line-info"),
                 .fast = fields.is_on("fast"),
                 .strict = fields.is_on("strict"),
                 .switched_off = fields.all("no-repair"),
                 .definitions = fields.all("define"),
                 .cmake_arguments = fields.all("cmake-argument")};
}

std::string text_of(const Options& options) {
  Fields fields;
  fields.add("source-directory", options.source_directory);
  fields.add("cmake", options.cmake);
  fields.add("generator", options.generator);
  fields.add("preset", options.preset);
  fields.add("configuration", options.configuration);
  fields.add("architectures", options.architectures);
  fields.add("compiler", options.compiler);
  fields.add("toolkit", options.toolkit);
  fields.add("host-compiler", options.host_compiler);
  fields.add_each("debug", options.debug_patterns);
  fields.add_switch("line-info", options.line_info);
  fields.add_switch("fast", options.fast);
  fields.add_switch("strict", options.strict);
  fields.add_each("no-repair", options.switched_off);
  fields.add_each("define", options.definitions);
  fields.add_each("cmake-argument", options.cmake_arguments);
  return fields.render("options");
}

Result<> write_options(const Options& options) {
  return os::write_if_changed(state_folder(options.build_directory) / "options", text_of(options));
}

std::string cache_entry(const Path& build_directory, std::string_view name) {
  const std::string cache = os::read_file(build_directory / "CMakeCache.txt").value_or("");
  const size_t entry = cache.find(formatted("\n{}:", name));
  const size_t equals = cache.find('=', entry);
  if (equals == std::string::npos) return {};
  return cache.substr(equals + 1, cache.find('\n', equals) - equals - 1);
}

}  // namespace cuweld::project
