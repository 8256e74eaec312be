// `nvcc -dlink`, which with -dlto holds the whole optimiser's work.
#include "binary/archive.h"
#include "os/environment.h"
#include "run/file_search.h"
#include "run/host_probe.h"
#include "run/nvcc_compile.h"
#include "run/whole_command.h"

namespace cuweld::run {
namespace {

struct LinkInputs {
  Words programs;
  Path nvcc_folder;
  Words files;
  Words folders;
  Words libraries;
  bool records_locations = false;
};

void read_nvlink_words(const Words& words, LinkInputs& inputs) {
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (word == "-o" || word == "--host-ccbin") {
      ++i;
    } else if (word.starts_with("-L")) {
      inputs.folders.push_back(word.substr(2));
    } else if (word.starts_with("-l") && word != "-lto" && word != "-lineinfo") {
      inputs.libraries.push_back(formatted("lib{}.a", word.substr(2)));
    } else if (word.starts_with("-nvvmpath=")) {
      for (const auto& library : os::list_directory(Path(word.substr(10)) / "lib64")) {
        if (library.filename() == "libnvvm.so" || library.extension() == ".4") inputs.programs.push_back(library);
      }
    } else if (os::is_file(word)) {
      inputs.files.push_back(word);
    }
  }
}

plan::Planned<LinkInputs> inputs_of(const plan::DryRun& dry_run, const Request& request) {
  LinkInputs inputs{.programs = driver_files(request, dry_run), .nvcc_folder = nvcc_folder(dry_run)};
  for (const auto& words : dry_run.commands) {
    const auto program = locate(words[0], environment_of(dry_run));
    if (!program) return plan::bypass::unknown_plan;
    inputs.programs.push_back(*program);
    if (words[0] == "nvlink") {
      read_nvlink_words(words, inputs);
    } else if (words[0] != "fatbinary") {
      if (!has_element(words, "-c") || words.size() < 4) return plan::bypass::unknown_plan;
      CUWELD_TRY(const plan::HostTraits traits, plan::inspect_host_flags({words.begin() + 1, words.end()}));
      inputs.records_locations |= traits.records_locations;
      inputs.programs.push_back(words[words.size() - 3]);  // crt/link.stub
    }
  }
  append(inputs.folders, split(os::variable("LIBRARY_PATH").value_or(""), ":"));
  return inputs;
}

Result<Conditions> link_conditions(LinkInputs inputs, int64_t started_ns, const Context& context) {
  FileSearch search(context, started_ns);
  for (const auto& library : inputs.libraries) {
    for (const auto& folder : inputs.folders) {
      const auto attempt = search.look_for(folder, library);
      attempt.found ? inputs.files.push_back(attempt.path) : search.require_absent(attempt.missing);
    }
  }
  Conditions conditions;
  for (const auto& file : std::set(inputs.files.begin(), inputs.files.end())) {
    std::array<char, 8> start{};
    if (binary::is_thin_archive(os::read_start(file, start))) return fail("{} is a thin archive", file);
    if (!conditions.require_file(context, file)) return fail("{} cannot be read", file);
    search.check_settled(file);
  }
  if (const auto& path = search.unsettled()) return fail("{} was written during the link", *path);
  search.add_absences_to(conditions);
  const std::set programs(inputs.programs.begin(), inputs.programs.end());
  if (!require_programs(conditions, {programs.begin(), programs.end()}, context, inputs.nvcc_folder))
    return fail("a tool cannot be read");
  if (inputs.records_locations) conditions.require_fact(context, fact::location);
  return conditions;
}

}  // namespace

plan::Planned<Compiled> link_device_code(const Context& context) {
  CUWELD_TRY(const plan::DryRun dry_run, ask_for_plan(context.request));
  CUWELD_TRY(LinkInputs inputs, inputs_of(dry_run, context.request));
  const int64_t started = os::file_clock_ns();
  CUWELD_TRY(Compiled compiled, run_whole(context, "device link"));
  // Its scratch names are random, and debug information holds them.
  compiled.product.comparable = !inputs.records_locations;
  if (compiled.status == 0) compiled.conditions = link_conditions(std::move(inputs), started, context);
  return compiled;
}

}  // namespace cuweld::run
