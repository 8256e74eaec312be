#include "run/verify.h"

#include <map>

#include "binary/elf.h"
#include "os/files.h"
#include "plan/step.h"
#include "run/whole_command.h"

namespace cuweld::run {
namespace {

std::map<std::string, std::string> sections_of(std::string_view file) {
  std::map<std::string, std::string> sections;
  const auto elf = binary::Elf::parse(file);
  if (!elf) return {{"its content", std::string(file)}};
  for (const auto& section : elf->sections()) sections[std::string(section.name)] += section.data;
  return sections;
}

Words differing_sections(std::string_view ours, std::string_view theirs, bool fast) {
  auto our_sections = sections_of(ours);
  auto their_sections = sections_of(theirs);
  for (const auto& section : our_sections) their_sections.try_emplace(section.first);
  Words names;
  for (const auto& [name, data] : their_sections) {
    if (data != our_sections[name] && !(fast && contains(name, ".debug_"))) names.push_back(name);
  }
  if (names.empty() && !fast && ours != theirs) names.emplace_back("its headers");
  std::erase(names, ".note.nv.tkinfo");  // Under -G, ptxas notes the name of the file that it wrote.
  return names;
}

}  // namespace

Result<> verify(const Product& product, const Context& context) {
  if (!product.comparable) {
    context.store.count("not-comparable");
    return {};
  }
  CUWELD_TRY(const auto scratch, os::ScratchDirectory::create());
  Words words = product.reference_words;
  append(words, {"--keep", "--keep-dir", scratch.path()});
  append(words, {"-Xcompiler", formatted("-fdebug-prefix-map={}={}", scratch.path(), plan::scratch_mark)});
  const auto reference = run_whole(context, "verify", words);
  if (!reference || reference->status != 0) {
    return fail("CUWELD_VERIFY: the real compiler failed on {}:\n{}", context.call.output,
                reference ? context.roots.local(reference->product.err) : "");
  }
  const Words names = differing_sections(product.output, reference->product.output, context.fast);
  context.store.count(names.empty() ? "verified" : "verify-differences");
  if (names.empty()) return {};
  return fail(
      "CUWELD_VERIFY: {} differs from the real compiler's in {}. Please report this; CUWELD_DISABLE=1 gets past it",
      context.call.output, join(names, ", "));
}

}  // namespace cuweld::run
