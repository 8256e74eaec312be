#include "link/host_lto.h"

#include "binary/host_lto.h"
#include "os/process.h"

namespace cuweld::link {
namespace {

std::string lto_compiler(const Session& session, bool bitcode) {
  const std::string driver = Path(session.line.driver()).filename();
  const bool compiles = !session.line.by_nvcc && !driver.ends_with("ar") && !contains(driver, "ar-");
  if (bitcode && !session.settings.clang.empty()) return session.settings.clang;
  if (compiles) return session.line.driver();
  if (!session.settings.host_compiler.empty()) return session.settings.host_compiler;
  return bitcode ? "clang" : "gcc";
}

}  // namespace

Result<> compile_lto_objects(Session& session) {
  for (size_t i = 0; i < session.inputs.objects.size(); ++i) {
    Object& object = session.inputs.objects[i];
    if (!object.host_lto || !object.compiled.empty()) continue;
    const bool bitcode = binary::is_llvm_bitcode(object.data);
    CUWELD_TRY(const Path given, session.file_of(i));
    CUWELD_TRY(const Path made, session.scratch_path(formatted("{}-compiled-{}", i, given.filename())));
    Words words{lto_compiler(session, bitcode), "-o", made};
    // gcc takes the optimisation level and -fPIC from the object.
    append(words, bitcode
                      ? Words{"-c", "-O2", "-fPIC", "-x", "ir", given}
                      : Words{"-r", "-nostdlib", "-flinker-output=nolto-rel", "-flto", "-flto-partition=none", given});
    CUWELD_TRY(const auto finished, os::run_captured({.words = words}));
    if (finished.status != 0) {
      return fail("{} cannot compile the -flto object {}:\n{}", words[0], session.inputs.label(object), finished.err);
    }
    CUWELD_TRY(auto file, os::MappedFile::open(made));
    object.data = file.bytes();
    object.compiled = made;
    session.inputs.mappings.push_back(std::move(file));
  }
  return {};
}

}  // namespace cuweld::link
