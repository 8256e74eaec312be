// kernel-linkage. The file that defines a kernel cannot know that another launches it, so every legacy file gets the
// old defaults. It is the launching file that shows whether they mattered.
#include "flags/editing.h"
#include "repair/command.h"

namespace cuweld::repair {
namespace {

constexpr int first_major_hiding_kernels = 13;

// Whether the text launches a template, as in name<42><<<, whose mangled name is part of `symbol`.
bool launches(std::string_view text, std::string_view symbol) {
  for (size_t at = text.find("<<<"); at != std::string_view::npos; at = text.find("<<<", at + 1)) {
    const size_t statement = text.find_last_of(";{}", at) + 1;
    for (const auto& name : split(text.substr(statement, at - statement), " \t\r\n<>,:()")) {
      if (contains(symbol, formatted("{}{}I", name.size(), name))) return true;
    }
  }
  return false;
}

}  // namespace

void keep_kernel_linkage(Command& command) {
  if (command.toolkit.version.major < first_major_hiding_kernels || !command.ledger.allows("kernel-linkage")) return;
  for (const auto role : {flags::Role::template_stubs, flags::Role::hidden_device_entities}) {
    if (flags::has(command.arguments, role)) continue;
    append(command.arguments, flags::parse_nvcc({formatted("{}=false", flags::option_for(role).alias)},
                                                origin_of_repair("kernel-linkage")));
  }
}

void report_kernel_linkage(Command& command, const Words& undefined_symbols, std::string_view source_text) {
  const bool applied = std::ranges::any_of(command.arguments, [](const flags::Argument& argument) {
    return argument.role == flags::Role::template_stubs && argument.origin == origin_of_repair("kernel-linkage");
  });
  if (!applied || !has_element(undefined_symbols, "__cudaPushCallConfiguration")) return;
  if (std::ranges::any_of(undefined_symbols,
                          [&](const std::string& symbol) { return launches(source_text, symbol); })) {
    command.admit("kernel-linkage", "CUDA 13 hides a kernel template from other files; keeping it visible", "");
  }
}

}  // namespace cuweld::repair
