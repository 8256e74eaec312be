#include "project/cuda_compiler.h"

#include "flags/editing.h"
#include "toolchain/clang_setup.h"

namespace cuweld::project {
namespace {

using flags::Role;

CompilerRun run_request(const run::Request& request) {
  CompilerRun done{.outcome = run::compile(request), .command = {request.compiler}};
  append(done.command, request.words);
  return done;
}

CompilerRun failed_with(const Error& error) {
  return {.outcome = {.status = 1, .err = formatted("cuweld: error: {}\n", error.message)}};
}

CompilerRun run_clang(const Settings& settings, flags::Arguments arguments, run::Request request) {
  // clang is its own host compiler.
  flags::extract(arguments, {Role::host_compiler});
  const auto translated =
      flags::translate_for_clang(arguments, toolchain::clang_setup(settings.toolkit, settings.clang_major));
  if (!translated) return failed_with(translated.error());
  request.kind = run::Compiler::clang;
  request.compiler = settings.clang;
  request.words = translated->words;
  CompilerRun done = run_request(request);
  if (done.outcome.status == 0 && !translated->wrapped_fatbin.empty()) {
    if (const auto unwrapped = toolchain::unwrap_fatbin(translated->wrapped_fatbin); !unwrapped) {
      return failed_with(unwrapped.error());
    }
  }
  for (const auto& lost : translated->untranslated) {
    done.untranslated.push_back({lost.flag, lost.origin, lost.reason});
    done.outcome.err += formatted("cuweld: warning: clang has no equivalent of {}{}: {}\n", lost.flag,
                                  lost.origin.empty() ? "" : formatted(" (from {})", lost.origin), lost.reason);
  }
  return done;
}

}  // namespace

CompilerRun run_cuda_compiler(const Settings& settings, const flags::Arguments& arguments, bool recorded,
                              const run::Retry& retry) {
  run::Request request{.compiler = settings.toolkit.nvcc,
                       .base_directory = settings.source_directory,
                       .build_directory = recorded ? settings.build_directory : Path(),
                       .wants_figures = recorded,
                       .fast = settings.fast,
                       .retry = retry};
  if (!settings.clang.empty()) return run_clang(settings, arguments, request);
  request.words = flags::render(arguments);
  return run_request(request);
}

flags::Arguments with_remedies(flags::Arguments arguments, const std::vector<repair::Remedy>& remedies) {
  for (const auto& remedy : remedies) {
    flags::Arguments more = flags::parse_nvcc(remedy.words, repair::origin_of_repair(remedy.name));
    for (auto& argument : more) {
      // nvcc's last step reads the toolkit's types again, and gets only the definitions of -Xcompiler.
      if (argument.role == Role::define) argument = flags::host_argument(argument.words[0], argument.origin);
      if (argument.role == Role::pre_include || argument.role == Role::system_include_path)
        argument = flags::single_item(argument.role, argument.value, argument.origin);
    }
    if (flags::has(more, Role::host_compiler)) flags::extract(arguments, {Role::host_compiler});
    if (flags::has(more, Role::standard)) {
      flags::extract(arguments, {Role::standard});
      flags::extract_host_standards(arguments);
    }
    append(arguments, more);
  }
  return arguments;
}

std::vector<flags::ArchitectureChoice> all_choices(const toolchain::Toolkit& toolkit, std::string_view name) {
  std::vector<flags::ArchitectureChoice> choices;
  for (const auto& architecture : toolkit.architectures) {
    const bool wanted = name == "all" || architecture.number % 10 == 0 || choices.empty();
    if (wanted && architecture.variant == flags::Architecture::Variant::plain)
      choices.push_back({architecture, true, false});
  }
  if (!choices.empty()) choices.back().ptx = true;
  return choices;
}

void add_clangs_default_ptx(repair::Command& command) {
  const auto codes = flags::requested_code(command.arguments).value_or(std::vector<flags::GpuCode>{});
  const bool only_machine_code = std::ranges::all_of(
      codes, [](const flags::GpuCode& code) { return code.kind == flags::GpuCode::Kind::machine_code; });
  if (codes.empty() || !only_machine_code || !flags::has(command.arguments, Role::compile) ||
      flags::is_relocatable(command.arguments))
    return;
  const flags::Architecture newest = std::ranges::max(codes, {}, &flags::GpuCode::architecture).architecture;
  append(command.arguments, flags::generate_code_arguments({{newest, false, true}}, "clang's default"));
}

void respell_clang_flags(repair::Command& command) {
  flags::Arguments respelled;
  for (auto& argument : command.arguments) {
    const std::string& word = argument.value;
    const bool unknown = argument.role == Role::unknown;
    if (unknown && (word.starts_with("--cuda-gpu-arch=") || word.starts_with("--offload-arch="))) {
      const auto choices = flags::parse_choices(word.substr(word.find('=') + 1));
      append(respelled,
             choices ? flags::generate_code_arguments(*choices, argument.origin) : flags::Arguments{argument});
    } else if (argument.role == Role::gpu_architecture && word.starts_with("all")) {
      append(respelled, flags::generate_code_arguments(all_choices(command.toolkit, word), argument.origin));
    } else {
      respelled.push_back(std::move(argument));
    }
  }
  command.arguments = std::move(respelled);
}

}  // namespace cuweld::project
