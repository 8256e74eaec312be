#include "run/file_digests.h"

#include "os/files.h"
#include "plan/key.h"

namespace cuweld::run {

bool may_be_since(int64_t changed_ns, int64_t moment_ns) {
  constexpr int64_t second_ns = 1'000'000'000;
  // A round time means a file system that counts in seconds, or in pairs of them.
  return changed_ns + (changed_ns % second_ns == 0 ? 2 * second_ns : 0) >= moment_ns;
}

std::optional<FileFact> FileDigests::of(const std::string& path) {
  std::unique_lock lock(mutex_);
  Known& known = known_[path];
  lock.unlock();
  std::call_once(known.once, [&] { known.fact = compute(path); });
  return known.fact;
}

std::optional<FileFact> FileDigests::compute(const std::string& path) {
  constexpr uint64_t worth_remembering = 500'000;
  const int64_t started = os::file_clock_ns();
  const auto status = os::status_of(path);
  if (!status || status->kind != os::FileStatus::Kind::file) return std::nullopt;
  FileFact fact{.path = path, .size = status->size};
  if (!may_be_since(status->changed_ns, started)) fact.stamp = status->stamp();
  if (status->size < worth_remembering) {
    const auto content = os::read_file(path);
    if (!content) return std::nullopt;
    fact.digest = digest_of(*content);
    return fact;
  }
  const Digest key = plan::Key("file").add("stamp", std::to_string(fact.stamp)).digest();
  auto remembered = store_.load<Digest>(key, store::Scope::this_machine);
  // The first launchers of a build all miss the same compilers. One reads each, for all of them.
  const auto claim = remembered || fact.stamp == 0 ? std::nullopt : store_.claim(key);
  if (claim) remembered = store_.load<Digest>(key, store::Scope::this_machine);
  const auto digest = remembered ? remembered : os::digest_of_file(path);
  if (!digest) return std::nullopt;
  if (!remembered && fact.stamp != 0 && os::status_of(path) == status)
    store_.save(key, *digest, store::Scope::this_machine);
  fact.digest = *digest;
  return fact;
}

}  // namespace cuweld::run
