#include "flags/clang_translation.h"

#include <gmock/gmock.h>

namespace cuweld::flags {
namespace {

Result<ClangCommand> for_clang(const Words& words) {
  return translate_for_clang(parse_nvcc(words, "here"), {.clang = 22, .cuda = 13, .default_architecture = {75}});
}

std::string clang_line(std::string_view line) {
  const auto command = for_clang(split(line, " "));
  return command ? join(command->words, " ") : command.error().message;
}

TEST(ClangTranslation, KeepsHostOptimisationAndDebugOffTheDevice) {
  const std::string line = clang_line("-c a.cu -O0 -g -Xcompiler -fPIC,-ffast-math");
  EXPECT_THAT(line, testing::HasSubstr("-Xarch_host -O0 -Xarch_host -g -fPIC -Xarch_host -ffast-math"));
  EXPECT_THAT(line, testing::HasSubstr("-Xarch_device -O3"));
  EXPECT_THAT(clang_line("-c a.cu -O3 -G"), testing::HasSubstr("-Xarch_device -O0 -Xarch_device -g"));
}

TEST(ClangTranslation, SplitsListsAsNvccDoes) {
  const auto command =
      for_clang({"-c", "a b.cu", "-DA=1,B=\"x, y\"", "-I\"p q\",r", "-Xcompiler", ",\"-DC=1 2\",-Wall -W"});
  EXPECT_THAT(command->words, testing::IsSupersetOf({"a b.cu", "-DA=1", "-DB=\"x, y\"", "-Ip q", "-Ir", "-DC=1 2",
                                                     "-Wall", "-W", "a b.o"}));
}

TEST(ClangTranslation, NamesWhatHasNoEquivalent) {
  const auto command = for_clang(split("-c a.cu -Xcudafe a,b -restrict -gencode arch=compute_75,code=sm_80", " "));
  Words named;
  for (const auto& lost : command->untranslated) named.push_back(lost.flag + " " + lost.origin);
  EXPECT_THAT(named,
              testing::ElementsAre("-Xcudafe a,b here", "-restrict here", "-gencode arch=compute_75,code=sm_80 here"));
}

TEST(ClangTranslation, DropsNoOptionSilently) {
  // These change nothing in the output, or ask for what clang or the bare command does anyway.
  const Words needless = split(
      "--compile --device-w --m64 --forward-unknown-to-host-compiler --forward-unknown-to-host-linker --link "
      "--forward-unknown-opts --allow-unsupported-compiler --threads --jobserver --Wno-deprecated-gpu-targets "
      "--no-display-error-number --default-stream --cudart --gpu-code --dopt --prec-div --prec-sqrt --fmad",
      " ");
  const Words bare = for_clang({"-c", "a.cu"})->words;
  Words silent;
  for (const auto& option : nvcc_options()) {
    Words words{"-c", "a.cu", std::string(option.name)};
    if (option.takes != Value::none) words.emplace_back("true");
    const auto command = for_clang(words);
    if (command && command->words == bare && command->untranslated.empty()) silent.emplace_back(option.name);
  }
  EXPECT_THAT(silent, testing::IsSubsetOf(needless));
}

TEST(ClangTranslation, RefusesWhatClangCannotMake) {
  EXPECT_EQ(clang_line("-dlink a.o"), "clang has no equivalent of nvcc's -dlink");
  EXPECT_THAT(clang_line("-cubin a.cu -arch=compute_80 -code=sm_80,sm_86"), testing::HasSubstr("one architecture"));
}

}  // namespace
}  // namespace cuweld::flags
