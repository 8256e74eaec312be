#include "link/link_line.h"

#include <array>
#include <set>
#include <unordered_map>

#include "base/quoting.h"
#include "flags/arguments.h"
#include "os/environment.h"
#include "os/files.h"

namespace cuweld::link {
namespace {

using namespace std::string_view_literals;

// Of drivers and linkers: their value is a word of its own, and is no input.
constexpr auto options_with_a_value = std::to_array<std::string_view>({"-x",
                                                                       "-T",
                                                                       "-B",
                                                                       "-I",
                                                                       "-D",
                                                                       "-U",
                                                                       "-z",
                                                                       "-e",
                                                                       "-h",
                                                                       "-m",
                                                                       "-R",
                                                                       "-MF",
                                                                       "-MT",
                                                                       "-MQ",
                                                                       "-include",
                                                                       "-isystem",
                                                                       "-isysroot",
                                                                       "-target",
                                                                       "-Xclang",
                                                                       "-Xassembler",
                                                                       "-Xpreprocessor",
                                                                       "-Xoffload-linker",
                                                                       "-Xcuda-ptxas",
                                                                       "-mllvm",
                                                                       "--sysroot",
                                                                       "-soname",
                                                                       "-rpath",
                                                                       "-rpath-link",
                                                                       "-Map",
                                                                       "-plugin",
                                                                       "-dynamic-linker",
                                                                       "--version-script",
                                                                       "--exclude-libs",
                                                                       "--dynamic-list",
                                                                       "--dependency-file",
                                                                       "--just-symbols",
                                                                       "--out-implib"});
constexpr auto source_extensions = std::to_array<std::string_view>(
    {".c", ".cc", ".cpp", ".cxx", ".C", ".cu", ".s", ".S", ".f", ".F", ".f90", ".F90", ".i", ".ii"});
constexpr auto known_launchers = std::to_array<std::string_view>({"ccache", "sccache", "distcc", "icecc", "cuweld"});

Result<> expand_into(Words& expanded, const Words& words, int depth, uint64_t& bytes_left) {
  for (const auto& word : words) {
    const bool for_linker = word.starts_with("-Wl,@") && !contains(word.substr(4), ",");
    const Path file = word.starts_with('@') || for_linker ? word.substr(word.find('@') + 1) : "";
    if (file.empty() || !os::is_file(file)) {
      expanded.push_back(word);
      continue;
    }
    if (depth == response_file_depth_limit) return fail("response files are nested too deeply at {}", file);
    CUWELD_TRY(const auto text, os::read_file(file, bytes_left));
    // A file costs at least a page, so that many tiny ones also reach the limit.
    bytes_left -= std::min<uint64_t>(bytes_left, text.size() + 4096);
    CUWELD_TRY(const auto listed, split_shell_words(replace_all(text, "\r\n", "\n")));
    Words inner;
    CUWELD_CHECK(expand_into(inner, listed, depth + 1, bytes_left));
    for (auto& item : inner) {
      if (for_linker) expanded.emplace_back("-Xlinker");
      expanded.push_back(std::move(item));
    }
  }
  return {};
}

// One argument as the driver or the linker sees it.
struct Token {
  std::string_view text;
  size_t word = 0;
  size_t begin = 0;
};

void add_list_tokens(std::vector<Token>& tokens, std::string_view word, size_t index, size_t begin) {
  while (begin < word.size()) {
    const size_t end = std::min(word.find(',', begin), word.size());
    tokens.push_back({word.substr(begin, end - begin), index, begin});
    begin = end + 1;
  }
}

std::vector<Token> driver_tokens(const LinkLine& line) {
  std::vector<Token> tokens;
  for (size_t i = line.first_argument; i < line.words.size(); ++i) {
    const std::string& word = line.words[i];
    if (word.starts_with("-Wl,")) {
      add_list_tokens(tokens, word, i, 4);
    } else if (word != "-Xlinker") {
      tokens.push_back({word, i});
    }
  }
  return tokens;
}

std::vector<Token> nvcc_tokens(const LinkLine& line) {
  using flags::Role;
  std::vector<Token> tokens;
  size_t next = line.first_argument;
  for (const auto& argument : flags::parse_nvcc({line.words.begin() + next, line.words.end()})) {
    next += argument.words.size();
    const std::string_view last = line.words[next - 1];
    const size_t value_at = last.size() - std::min(last.size(), argument.value.size());
    if (argument.role == Role::input) tokens.push_back({last, next - 1});
    if (argument.role == Role::linker_options) add_list_tokens(tokens, last, next - 1, value_at);
    if (argument.role == Role::unknown && last.starts_with("-Wl,")) add_list_tokens(tokens, last, next - 1, 4);
    const std::string_view option = argument.role == Role::library        ? "-l"
                                    : argument.role == Role::library_path ? "-L"
                                    : argument.role == Role::output       ? "-o"
                                                                          : "";
    if (option.empty()) continue;
    tokens.push_back({option, next - argument.words.size()});
    tokens.push_back({last.substr(value_at), next - 1, value_at});
  }
  return tokens;
}

// Lists each folder once, so that a thousand -l with a thousand -L stay linear.
class LibrarySearch {
 public:
  explicit LibrarySearch(Words folders) : folders_(std::move(folders)) {}

  // Only static libraries matter here, and the shared ones that hide them.
  std::optional<Path> find(std::string_view name, bool only_static) {
    if (name.starts_with(':')) return first_of({std::string(name.substr(1))});
    const std::string archive = formatted("lib{}.a", name);
    return only_static ? first_of({archive}) : first_of({formatted("lib{}.so", name), archive});
  }

 private:
  static constexpr size_t probes_before_listing = 128;

  std::optional<Path> first_of(const Words& names) {
    if (probes_ < probes_before_listing) {
      for (const auto& folder : folders_) {
        for (const auto& name : names) {
          ++probes_;
          if (os::is_file(Path(folder) / name)) return Path(folder) / name;
        }
      }
      return std::nullopt;
    }
    if (first_folder_.empty()) list_folders();
    std::optional<std::pair<size_t, std::string>> best;
    for (const auto& name : names) {
      const auto found = first_folder_.find(name);
      if (found != first_folder_.end() && (!best || found->second < best->first)) best = {found->second, name};
    }
    return best ? std::optional(Path(folders_[best->first]) / best->second) : std::nullopt;
  }

  void list_folders() {
    first_folder_[""] = 0;
    std::set<std::string_view> listed;
    for (size_t i = 0; i < folders_.size(); ++i) {
      if (!listed.insert(folders_[i]).second) continue;
      for (auto& name : os::names_in(folders_[i])) first_folder_.emplace(std::move(name), i);
    }
  }

  Words folders_;
  size_t probes_ = 0;
  std::unordered_map<std::string, size_t> first_folder_;
};

// The state that a linker carries from left to right.
struct LinkerState {
  bool whole_archive = false;
  bool only_static = false;
};

void follow_state(std::string_view option, std::vector<LinkerState>& states) {
  if (option.starts_with("--")) option.remove_prefix(1);
  if (option == "-whole-archive" || option == "-no-whole-archive") states.back().whole_archive = option[1] == 'w';
  if (option == "-Bstatic" || option == "-dn" || option == "-non_shared") states.back().only_static = true;
  if (option == "-Bdynamic" || option == "-dy" || option == "-call_shared") states.back().only_static = false;
  if (option == "-push-state") states.push_back(LinkerState(states.back()));
  if (option == "-pop-state" && states.size() > 1) states.pop_back();
}

// "-Lx", "-L x", "--library-path=x" or "--library-path x". Steps over a value that is a token of its own.
std::optional<std::string_view> option_value(const std::vector<Token>& tokens, size_t& i, std::string_view letter,
                                             std::string_view long_name) {
  const std::string_view text = tokens[i].text;
  if (text == letter || text == long_name) return i + 1 < tokens.size() ? tokens[++i].text : ""sv;
  if (text.starts_with(long_name) && text[long_name.size()] == '=') return text.substr(long_name.size() + 1);
  return text.starts_with(letter) ? std::optional(text.substr(letter.size())) : std::nullopt;
}

LineInput input_at(const Token& first, const Token& last, const LinkerState& state) {
  return {.whole_archive = state.whole_archive,
          .word = first.word,
          .begin = first.begin,
          .size = first.word == last.word ? last.begin + last.text.size() - first.begin : std::string::npos,
          .takes_next_word = first.word != last.word};
}

Words library_folders(const std::vector<Token>& tokens) {
  Words folders;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (const auto folder = option_value(tokens, i, "-L", "--library-path")) folders.emplace_back(*folder);
  }
  append(folders, split(os::variable("LIBRARY_PATH").value_or(""), ":"));
  // Of the system's folders, only where users install: the distribution's own archives need no device link.
  folders.emplace_back("/usr/local/lib");
  return folders;
}

void read_inputs(LinkLine& line, const std::vector<Token>& tokens) {
  LibrarySearch search(library_folders(tokens));
  std::vector<LinkerState> states{{.only_static = line.has("-static") || line.has("-static-pie")}};
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (has_element(options_with_a_value, token.text)) {
      ++i;
    } else if (const auto name = option_value(tokens, i, "-l", "--library")) {
      line.library_names.emplace_back(*name);
      if (const auto found = search.find(*name, states.back().only_static)) {
        line.inputs.push_back(input_at(token, tokens[i], states.back()));
        line.inputs.back().path = *found;
      }
    } else if (const auto output = option_value(tokens, i, "-o", "--output")) {
      line.output = *output;
    } else if (const auto symbol = option_value(tokens, i, "-u", "--undefined")) {
      line.wanted_symbols.emplace_back(*symbol);
    } else if (token.text.starts_with('-')) {
      if (!option_value(tokens, i, "-L", "--library-path")) follow_state(token.text, states);
    } else if (has_element(source_extensions, Path(token.text).extension().native())) {
      line.has_sources = true;
    } else {
      line.inputs.push_back(input_at(token, token, states.back()));
      line.inputs.back().path = token.text;
    }
  }
}

}  // namespace

Result<Words> expand_response_files(const Words& words) {
  Words expanded;
  uint64_t bytes_left = response_file_size_limit;
  CUWELD_CHECK(expand_into(expanded, words, 0, bytes_left));
  return expanded;
}

Result<LinkLine> read_link_line(const Words& command) {
  LinkLine line;
  CUWELD_TRY(line.words, expand_response_files(command));
  if (line.words.empty()) return fail("the command is empty");
  const auto program = [&] { return Path(line.driver()).filename().native(); };
  while (line.first_argument < line.words.size() && has_element(known_launchers, program())) ++line.first_argument;
  line.by_nvcc = program() == "nvcc" || program().starts_with("nvcc-");
  if (line.by_nvcc) {
    const auto read = [](const Path& file) { return os::read_file(file, flags::options_file_size_limit); };
    const Words given(line.words.begin() + line.first_argument, line.words.end());
    CUWELD_TRY(const auto arguments, flags::expand_options_files(flags::parse_nvcc(given), read));
    line.words.resize(line.first_argument);
    append(line.words, flags::render(arguments));
  }
  line.had_response_file = line.words != command;
  read_inputs(line, line.by_nvcc ? nvcc_tokens(line) : driver_tokens(line));
  return line;
}

Words edited(const LinkLine& line, const LineEdits& edits) {
  Words words = line.words;
  std::set<size_t> dropped;
  // From the right, so that a place within a list stays valid.
  for (auto edit = edits.replacements.rbegin(); edit != edits.replacements.rend(); ++edit) {
    const LineInput& input = line.inputs[edit->first];
    words[input.word].replace(input.begin, input.size, edit->second.native());
    if (!input.takes_next_word) continue;
    dropped.insert(input.word + 1);
    if (words[input.word + 1] == "-Xlinker") dropped.insert(input.word + 2);
  }
  Words result;
  for (size_t i = 0; i < words.size(); ++i) {
    if (!dropped.contains(i)) result.push_back(std::move(words[i]));
    if (i + 1 == line.first_argument) append(result, edits.first);
  }
  if (!edits.last.empty() && !line.by_nvcc && line.has("-x")) append(result, {"-x", "none"});
  append(result, edits.last);
  return result;
}

std::string response_file_text(const Words& words) {
  std::string text;
  for (const auto& word : words) text += '"' + replace_all(replace_all(word, "\\", "\\\\"), "\"", "\\\"") + "\"\n";
  return text;
}

}  // namespace cuweld::link
