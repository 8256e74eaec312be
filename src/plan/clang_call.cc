#include "plan/call.h"
#include "plan/host_flags.h"
#include "plan/make_rules.h"

namespace cuweld::plan {
namespace {

// clang's own options for CUDA, beyond those that it shares with gcc.
constexpr std::array cuda_option_prefixes{
    "--cuda-", "--no-cuda-", "--offload-", "--no-offload-",      "--ptxas-path=", "-nocuda",
    "-nogpu",  "--gpu-",     "-cuid=",     "-Qunused-arguments", "-Xarch_",       "--gcc-install-dir="};
constexpr std::array path_options{"-I", "-isystem", "-iquote", "-idirafter", "-include"};

struct ClangLine {
  Call call;
  DependencyRule rule{.escapes_fully = true};
  bool writes_rule = false;
  bool is_cuda = false;
  Words shared_with_gcc;
};

// Returns whether `word` took `next` as its value.
Planned<bool> read_clang_word(ClangLine& line, const std::string& word, const std::string& next) {
  Call& call = line.call;
  const auto keep = [&](const std::string& text, bool is_path = false) { call.words.push_back({text, is_path}); };
  if (word == "-o") {
    call.output = next;
    return true;
  }
  if (word == "-MF") {
    line.rule.file = next;
    return true;
  }
  if (word == "-MT") {
    line.rule.target += line.rule.target.empty() ? next : " " + next;
    return true;
  }
  for (const std::string option : path_options) {
    if (word != option && !(option == "-I" && word.starts_with(option))) continue;
    keep(option);
    keep(word == option ? next : word.substr(option.size()), true);
    return word == option;
  }
  keep(word, !word.starts_with('-'));
  if (word == "-Xcuda-ptxas" || word == "-Xcuda-fatbinary" || word == "-mllvm" || word == "-x") {
    if (contains(next, "/") || contains(next, "file")) return bypass::side_files;
    line.is_cuda |= word == "-x" && next == "cuda";
    call.prints_figures |= word == "-Xcuda-ptxas" && (next == "-v" || next == "--verbose");
    keep(next);
    return true;
  }
  if (word == "-D" || word == "-U") {
    keep(next);
    return true;
  }
  if (word == "-MP") {
    line.rule.with_phony_targets = true;
  } else if (word == "-MD" || word == "-MMD") {
    line.writes_rule = true;
    line.rule.with_system_headers = word == "-MD";
  } else if (!word.starts_with('-')) {
    if (!call.source.empty()) return bypass::several_sources;
    call.source = word;
  } else if (word != "-S" && !starts_with_any(word, cuda_option_prefixes)) {
    line.shared_with_gcc.push_back(word);
  }
  call.native_gpu |= word.ends_with("-arch=native");
  call.native_cpu |= word.ends_with("=native");
  return false;
}

}  // namespace

Planned<Call> classify_clang(const Words& words) {
  if (!has_element(words, "-c") && !has_element(words, "-S")) return bypass::not_a_compile;
  ClangLine line;
  for (size_t i = 0; i < words.size(); ++i) {
    CUWELD_TRY(const bool took_next, read_clang_word(line, words[i], i + 1 < words.size() ? words[i + 1] : ""));
    if (took_next) ++i;
  }
  Call& call = line.call;
  if (call.output.empty() || !(line.is_cuda || call.source.ends_with(".cu"))) {
    return bypass::not_a_compile;
  }
  if (has_element(words, "-E")) return bypass::not_a_compile;
  CUWELD_TRY(const HostTraits traits, inspect_host_flags(line.shared_with_gcc));
  call.records_locations = traits.records_locations || contains(join(words, " "), "line-info");
  call.kind = Call::Kind::clang_compile;
  // clang hashes its whole command into the names of file-local device entities, which must stay unique.
  call.words.push_back({.text = call.output, .is_path = true});
  if (line.rule.file.empty()) line.rule.file = Path(call.output).replace_extension("d");
  if (line.rule.target.empty()) line.rule.target = escaped_for_make(call.output);
  if (line.writes_rule) call.rule = line.rule;
  return call;
}

}  // namespace cuweld::plan
