#include "plan/host_flags.h"

#include <array>

namespace cuweld::plan {
namespace {

// Each reads or writes a file that no plan shows, or changes what the preprocessor prints.
constexpr std::array side_file_prefixes{
    "--coverage",
    "-coverage",
    "-ftest-coverage",
    "-fprofile",
    "-fauto-profile",
    "-fbranch-prob",
    "-fcs-profile",
    "-fcoverage",
    "-gsplit-dwarf",
    "-fstack-usage",
    "-fdump",
    "-fcallgraph-info",
    "-save-temps",
    "-fopt-info",
    "-fsave-optimization",
    "-ftime-",
    "-fmem-report",
    "-fplugin",
    "-fpass-plugin",
    "-fmodule",
    "-fcxx-modules",
    "-fpch",
    "-fcompare-debug",
    "-fdeps",
    "-fdirectives-only",
    "-fpreprocessed",
    "-fsyntax-only",
    "-fdiagnostics-format",
    "-fdiagnostics-add",
    "-fdiagnostics-set",
    "-frecord-",
    "-fxray",
    "-fmemory-profile",
    "-fproc-stat",
    "-frewrite",
    "-I-",
    "-Wa,-a",
    "-Wa,-I",
    "-Wa,--MD",
    "-Wa,@",
    "-include-pch",
    "-g3",
    "-ggdb3",
    "-gembed-source",
    "-fdebug-macro",
};
constexpr std::array harmless_prefixes{
    "-W",        "-f",        "-m",      "-O",        "-g",       "-D",       "-U",        "-I",
    "-L",        "-l",        "-std=",   "--std=",    "-stdlib=", "-isystem", "-iquote",   "-idirafter",
    "-isysroot", "--sysroot", "--param", "-pedantic", "-nostd",   "-static",  "--target=", "--gcc-toolchain=",
};
constexpr std::array harmless_words{"-c",      "-E",        "-w",   "-pthread", "-pipe", "-ansi",     "-pg",
                                    "-shared", "-rdynamic", "-pie", "-no-pie",  "-s",    "-trigraphs"};
constexpr std::array takes_next_word{"-D",        "-U",       "-I",       "-L",      "-x",         "-o",
                                     "-include",  "-imacros", "-isystem", "-iquote", "-idirafter", "-isysroot",
                                     "--sysroot", "--param",  "-Xlinker", "-target"};
constexpr std::array location_prefixes{"-fsanitize", "-flto",     "-finstrument", "-fanalyzer",
                                       "-fcontract", "-fopenacc", "-foffload",    "-fembed-bitcode"};

bool hides_a_file(std::string_view word) {
  if (starts_with_any(word, side_file_prefixes)) return true;
  if (word.starts_with("-Wp,")) return !starts_with_any(word, {"-Wp,-D", "-Wp,-U"}) || contains(word, ",-M");
  // Such as -fsanitize-ignorelist=FILE.
  const size_t equals = word.find('=');
  return word.starts_with("-f") && equals != std::string_view::npos && !contains(word, "-prefix-map=") &&
         (contains(word.substr(equals), "/") || contains(word, "list=") || contains(word, "file="));
}

}  // namespace

Planned<HostTraits> inspect_host_flags(const Words& words) {
  HostTraits traits;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (word.starts_with('@') || hides_a_file(word)) return bypass::side_files;
    if (has_element(takes_next_word, word)) {
      ++i;
    } else if (word.starts_with('-') && !has_element(harmless_words, word) &&
               !starts_with_any(word, harmless_prefixes)) {
      return bypass::unknown_option;
    }
    traits.debug_information |= word.starts_with("-g") && word != "-g0";
    // A prefix map can turn a path into text in which the checkout's root is not found.
    traits.records_locations |= starts_with_any(word, location_prefixes) || contains(word, "-prefix-map=");
    if (word.starts_with("-flto") || word.starts_with("-Wa,") || word.starts_with("-gz"))
      traits.assembles_alone = false;
  }
  traits.records_locations |= traits.debug_information;
  return traits;
}

}  // namespace cuweld::plan
