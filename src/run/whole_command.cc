#include "run/whole_command.h"

#include "os/environment.h"
#include "os/files.h"
#include "os/process.h"

namespace cuweld::run {

plan::Planned<Compiled> run_whole(const Context& context, const std::string& step_name, const Words& more_words) {
  const os::InterruptScope scope;
  os::Command command{.words = {context.request.compiler}};
  append(command.words, context.request.words);
  append(command.words, more_words);
  const int64_t started = os::now_ns();
  const auto finished = os::run_captured(command);
  if (os::interrupted() != 0) os::remove(context.call.output);
  if (!finished) return plan::bypass::rejected_by_compiler;
  Compiled compiled{.status = finished->status};
  compiled.steps = {{.name = step_name,
                     .started_ns = started,
                     .duration_ns = os::now_ns() - started,
                     .peak_memory = finished->peak_memory}};
  set_diagnostics(compiled.product, finished->out, finished->err, context);
  if (compiled.status != 0) return compiled;
  auto output = os::read_file(context.call.output);
  if (!output) return plan::bypass::output_failed;
  compiled.product.output = std::move(*output);
  return compiled;
}

}  // namespace cuweld::run
