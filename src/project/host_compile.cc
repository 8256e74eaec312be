#include "project/host_compile.h"

#include "os/files.h"
#include "os/process.h"
#include "project/attempts.h"
#include "project/conclude.h"
#include "project/native_call.h"

namespace cuweld::project {
namespace {

Path path_after(const Words& words, std::string_view option) {
  const auto found = std::ranges::find(words, option);
  return found == words.end() || found + 1 == words.end() ? Path() : os::absolute_path(found[1]);
}

run::Outcome run_host_compiler(const Path& cache, const Words& command) {
  Words words = command;
  if (!cache.empty()) words.insert(words.begin(), cache);
  const auto done = os::run_captured({.words = words});
  // A cache that is broken must not break the build.
  const bool cache_failed = !done || (done->status != 0 && contains(done->err, "ccache: "));
  if (!cache.empty() && cache_failed) return run_host_compiler({}, command);
  if (!done) return {.status = 127, .err = formatted("cuweld: error: {}\n", done.error().message)};
  return {.status = done->status, .out = done->out, .err = done->err};
}

}  // namespace

Result<int> compile_host(const Job& job, const Words& command, size_t compiler) {
  const Settings& settings = job.settings;
  const Words words(command.begin() + static_cast<ptrdiff_t>(compiler) + 1, command.end());
  CommandNote note{.source = path_after(words, "-c"),
                   .output = path_after(words, "-o"),
                   .job = job.path,
                   .target = job.target(),
                   .is_cuda = false};
  flags::Arguments given = flags::parse_nvcc(words);
  attribute(given, for_configuration_of(job, words), note.source.extension() == ".c" ? "C" : "CXX");
  if (settings.debugs(note.target, note.source))
    given.push_back(flags::make_argument(flags::Role::host_debug, "", "--debug"));

  repair::Ledger ledger(settings.policy);
  const auto compile = [&](const std::vector<repair::Remedy>& remedies, const run::Retry&) {
    note.arguments = given;
    for (const auto& remedy : remedies)
      append(note.arguments, flags::parse_nvcc(remedy.words, repair::origin_of_repair(remedy.name)));
    note.command = {command[compiler]};
    append(note.command, flags::render(note.arguments));
    Words launched(command.begin(), command.begin() + static_cast<ptrdiff_t>(compiler));
    append(launched, note.command);
    return run_host_compiler(compiler == 0 ? settings.host_cache : Path(), launched);
  };
  const run::Outcome outcome =
      compile_with_remedies({settings, ledger, note.source, note.output, path_after(words, "-MF"), false, {}, compile});
  return conclude(settings, ledger, note, outcome);
}

}  // namespace cuweld::project
