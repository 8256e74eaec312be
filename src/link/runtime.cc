#include "link/runtime.h"

#include <algorithm>

#include "link/repairs.h"

namespace cuweld::link {
namespace {

bool names_library(const LinkLine& line, bool (*matches)(std::string_view)) {
  const auto by_path = [&](const LineInput& input) { return matches(input.path.filename().native()); };
  const auto by_name = [&](const std::string& name) {
    return name.starts_with(':') ? matches(name.substr(1))
                                 : matches("lib" + name + ".a") || matches("lib" + name + ".so");
  };
  return line.by_nvcc || std::ranges::any_of(line.inputs, by_path) || std::ranges::any_of(line.library_names, by_name);
}

const Object* first_with_device_code(const Inputs& inputs, const Selection& selection) {
  for (size_t i = 0; i < inputs.objects.size(); ++i) {
    if (selection.has(i) && inputs.objects[i].code != DeviceCode::none) return &inputs.objects[i];
  }
  return nullptr;
}

Result<Path> toolkit_library(Session& session, const Object& user, std::string_view name) {
  CUWELD_TRY(const auto* toolkit, session.toolkit());
  const auto elf = binary::Elf::parse(user.data);
  const bool arm = elf && elf->machine() == binary::Elf::Machine::aarch64;
  const auto target = arm ? toolkit->target_for("aarch64").value_or(toolkit->target) : toolkit->target;
  const auto found = target.find_library(name);
  if (!found)
    return fail("{} needs lib{}, which {} at {} lacks", session.line.output, name, toolkit->name(), toolkit->root);
  return *found;
}

}  // namespace

bool names_runtime(const LinkLine& line) { return names_library(line, is_runtime_library); }

Result<Words> missing_runtime(Session& session, const Selection& selection, bool needs_device_runtime) {
  Words words;
  const Object* user = first_with_device_code(session.inputs, selection);
  if (user == nullptr) return words;
  // It belongs to the device link, as it does when nvcc links.
  if (needs_device_runtime && !names_library(session.line, [](auto name) { return name == "libcudadevrt.a"; })) {
    CUWELD_TRY(const Path library, toolkit_library(session, *user, "cudadevrt"));
    words.push_back(library);
  }
  if (names_runtime(session.line) || selection.defines("__cudaRegisterFatBinary")) return words;
  CUWELD_TRY(const bool allowed, allow(session, Fix::runtime, session.inputs.label(*user)));
  if (!allowed) return words;
  CUWELD_TRY(const Path library, toolkit_library(session, *user, "cudart_static"));
  append(words, {library, "-lrt", "-lpthread", "-ldl"});
  return words;
}

}  // namespace cuweld::link
