#include "run/compile.h"

#include "flags/arguments.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/process.h"

namespace cuweld::run {

Outcome compile(const Request& request) {
  const auto arguments = flags::parse_nvcc(request.words);
  Outcome outcome;
  CompileRecord& record = outcome.record;
  record.command = {request.compiler};
  append(record.command, request.words);
  record.directory = os::current_directory();
  record.source = os::absolute_path(flags::last_value(arguments, flags::Role::input).value_or(""));
  record.output = os::absolute_path(flags::last_value(arguments, flags::Role::output).value_or(""));
  record.started_ns = os::now_ns();
  const os::Command command{.words = record.command};
  const auto finished = request.attached ? os::run_attached(command) : os::run_captured(command);
  if (!finished) return {.status = 127, .err = formatted("cuweld: {}\n", finished.error().message)};
  outcome.status = record.status = finished->status;
  outcome.out = finished->out;
  outcome.err = finished->err;
  record.duration_ns = os::now_ns() - record.started_ns;
  if (!request.build_directory.empty()) write_record(request.build_directory, record);
  return outcome;
}

}  // namespace cuweld::run
