// The program's half of the CMake layer. The scripts of share/cuweld/cmake are its only callers.
#include <map>

#include "cli/command.h"
#include "os/environment.h"
#include "os/terminal.h"
#include "project/configure_steps.h"
#include "project/legacy_call.h"
#include "project/target_rules.h"

namespace cuweld::cli {
namespace {

using ConfigureStep = Result<std::string> (*)(const Path&, const Fields&);

Result<int> run_configure_step(ConfigureStep step, const Path& request_path) {
  CUWELD_TRY(const Fields request, project::read_fields(request_path, "request"));
  CUWELD_TRY(const std::string code, step(request_path.parent_path().parent_path(), request));
  os::print(code);
  return 0;
}

Result<int> run_layer(const Words& words) {
  if (words.size() < 2) return fail("`cuweld layer` is for the files that cuweld generates");
  const std::string& step = words[0];
  const std::map<std::string, ConfigureStep> configure_steps{{"set-up", project::set_up},
                                                             {"select-architectures", project::select_architectures},
                                                             {"refuse-source", project::refuse_source},
                                                             {"finish", project::finish_configure}};
  if (configure_steps.contains(step)) return run_configure_step(configure_steps.at(step), words[1]);

  CUWELD_TRY(const project::Job job, project::read_job(words[1]));
  if (const Path sdk = job.fields.one("CUDA_SDK_ROOT_DIR"); sdk.is_absolute())
    os::set_variable("CUDA_SDK_ROOT_DIR", sdk);
  const Words rest(words.begin() + 2, words.end());
  if (step == "compile" && !rest.empty()) return project::compile_for_target(job, rest);
  if (step == "link" && !rest.empty()) return project::link_for_target(job, rest);
  if (step == "compile-source" && rest.size() == 4)
    return project::compile_legacy_source(job, {rest[0], rest[1], rest[2], rest[3]});
  if (step == "device-link" && !rest.empty())
    return project::link_legacy_device_code(job, rest[0], {rest.begin() + 1, rest.end()});
  return fail("this build folder was made by another version of cuweld; run `cuweld build --reset`");
}

}  // namespace

Command layer_command() {
  return {.name = "layer",
          .summary = "Serve the CMake layer",
          .verbatim = true,
          .hidden = true,
          .run = [](const Given& given) { return run_layer(given.rest); }};
}

}  // namespace cuweld::cli
