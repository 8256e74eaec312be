#include "run/failures.h"

#include "os/environment.h"
#include "run/manifest.h"

namespace cuweld::run {
namespace {

Digest failure_key(const plan::Key& command, const Context& context) {
  return plan::Key("failure").add("command", command.digest()).add("source", source_digest(context)).digest();
}

}  // namespace

void note_failure(const plan::Key& command, Outcome& failed, const Context& context) {
  if (context.request.retry.mode == Retry::Mode::none) return;
  const std::string diagnostics = context.roots.portable_text(failed.err + failed.out);
  context.store.put(failure_key(command, context), diagnostics, store::Scope::anywhere);
  failed.retry = {.mode = Retry::Mode::notes_failure, .failed_command = command.digest().hex()};
}

std::optional<Outcome> recall_failure(const plan::Key& command, store::Scope scope, const Context& context) {
  if (context.request.retry.mode < Retry::Mode::may_recall || os::variable_is_on("CUWELD_VERIFY")) return std::nullopt;
  const auto diagnostics = context.store.get(failure_key(command, context), scope);
  if (!diagnostics) return std::nullopt;
  return Outcome{.status = 1,
                 .err = context.roots.local(*diagnostics),
                 .retry = {.mode = Retry::Mode::recalled, .failed_command = command.digest().hex()}};
}

}  // namespace cuweld::run
