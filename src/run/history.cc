#include "run/history.h"

#include "os/files.h"

namespace cuweld::run {
namespace {

Digest history_key(const Path& file) { return plan::Key("history").add("file", os::real_path(file)).digest(); }

}  // namespace

std::optional<History> load_history(store::Store& store, const Path& file) {
  return store.load<History>(history_key(file), store::Scope::this_machine);
}

void save_history(store::Store& store, const History& history) {
  for (const auto& file : {history.source, history.output}) {
    if (!file.empty()) store.save(history_key(file), history, store::Scope::this_machine);
  }
}

}  // namespace cuweld::run
