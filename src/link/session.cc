#include "link/session.h"

#include <algorithm>

#include "base/digest.h"
#include "os/environment.h"
#include "os/process.h"
#include "toolchain/search.h"

namespace cuweld::link {
namespace {

// nvcc hands its file names to a shell, and splits some at commas.
bool is_safe_for_nvcc(char c) { return is_identifier_char(c) || c == '.' || c == '-' || c == '+' || c == '/'; }

std::string safe_name(std::string name) {
  std::ranges::replace_if(name, [](char c) { return c == '/' || !is_safe_for_nvcc(c); }, '_');
  return name.substr(0, 80);
}

}  // namespace

Result<int> run_unchanged(const Words& command, const repair::Ledger& ledger) {
  if (ledger.made().empty()) return tl::unexpected(os::replace_process({.words = command}));
  CUWELD_TRY(const auto finished, os::run_attached({.words = command}));
  return finished.status;
}

Session::~Session() {
  if (!scratch_.empty()) os::remove(scratch_);
}

Result<const toolchain::Toolkit*> Session::toolkit() {
  if (toolkit_) return &*toolkit_;
  const Path driver = line.by_nvcc ? os::find_program(line.driver()).value_or("") : Path();
  const Path named = settings.nvcc.empty() && toolchain::nvcc_at(driver) ? driver : settings.nvcc;
  if (named.empty()) {
    CUWELD_TRY(auto choice, toolchain::choose_toolkit());
    toolkit_ = std::move(choice.toolkit);
  } else {
    CUWELD_TRY(toolkit_, toolchain::toolkit_at(named));
  }
  return &*toolkit_;
}

Result<Path> Session::scratch_path(std::string_view name) {
  if (!scratch_.empty()) return scratch_ / name;
  interrupts_.emplace();
  const Path output = os::absolute_path(line.output).lexically_proximate(os::current_directory());
  const std::string folder = ".cuweld-link-" + digest_of(output.native()).hex().substr(0, 12);
  const bool beside = std::ranges::all_of(output.parent_path().native(), is_safe_for_nvcc) &&
                      (os::is_file(output) || !os::exists(output)) && !output.native().starts_with("..");
  for (const Path& place : {beside ? output.parent_path() / folder : Path(folder),
                            os::temporary_directory() / formatted("{}-{}", folder, os::random_number())}) {
    os::remove(place);
    if (!os::make_directories(place)) continue;
    scratch_ = place;
    return scratch_ / name;
  }
  return fail("cannot create a scratch folder beside {} or in {}", line.output, os::temporary_directory());
}

Result<Path> Session::write_scratch(std::string_view name, std::string_view data) {
  CUWELD_TRY(Path path, scratch_path(name));
  CUWELD_CHECK(os::write_file(path, data));
  return path;
}

Result<Path> Session::file_of(size_t object) {
  const Object& wanted = inputs.objects[object];
  if (!wanted.compiled.empty()) return wanted.compiled;
  const Path& path = inputs.files[wanted.input].path;
  const bool usable = path.extension() == ".o" && std::ranges::all_of(path.native(), is_safe_for_nvcc);
  if (wanted.member.empty() && usable) return path;
  // nvlink's messages show these names.
  std::string name = safe_name(path.filename());
  if (!wanted.member.empty()) name += "-" + safe_name(Path(wanted.member).filename());
  return write_scratch(formatted("{}-{}{}", object, name, name.ends_with(".o") ? "" : ".o"), wanted.data);
}

Result<Path> Session::archive_without(size_t input, const std::vector<size_t>& objects) {
  const InputFile& file = inputs.files[input];
  std::vector<binary::Member> kept;
  std::vector<binary::IndexedSymbol> index;
  for (size_t i = file.first_object; i < file.first_object + file.archive.members.size(); ++i) {
    if (has_element(objects, i)) continue;
    for (const auto& symbol : external_symbols(inputs.objects[i].data).value_or(std::vector<binary::Symbol>{})) {
      if (symbol.defined) index.push_back({symbol.name, kept.size()});
    }
    kept.push_back({inputs.objects[i].member, inputs.objects[i].data});
  }
  // The folder keeps the archive's own name free for the copy.
  CUWELD_TRY(Path copy, scratch_path(formatted("{}/{}.a", input, safe_name(file.path.stem()))));
  CUWELD_CHECK(os::write_if_changed(copy, binary::render_archive(kept, index)));
  return copy;
}

Result<int> Session::run(const LineEdits& edits, bool needs_control) {
  const bool unchanged = edits.first.empty() && edits.last.empty() && edits.replacements.empty();
  if (unchanged && !needs_control && scratch_.empty()) return run_unchanged(command, ledger);
  Words words = unchanged ? command : edited(line, edits);
  if (!unchanged && line.had_response_file && !line.by_nvcc) {
    const Words arguments(words.begin() + line.first_argument, words.end());
    CUWELD_TRY(const Path file, write_scratch("link.rsp", response_file_text(arguments)));
    words.resize(line.first_argument);
    words.push_back("@" + file.native());
  }
  CUWELD_TRY(const auto finished, os::run_attached({.words = words}));
  return finished.status;
}

}  // namespace cuweld::link
