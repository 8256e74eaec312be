#include "flags/arguments.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace cuweld::flags {

TEST(Arguments, EverySpellingOfAValueIsRead) {
  const auto arguments = parse_nvcc({"-Ia", "-I", "b", "-I=c", "--include-path=d,e", "--include-path", "f"});
  EXPECT_EQ(values_of(arguments, Role::include_path), (Words{"a", "b", "c", "d", "e", "f"}));
}

TEST(Arguments, DeviceDebugTakesNoValue) { EXPECT_EQ(last_value(parse_nvcc({"-G", "a.cu"}), Role::input), "a.cu"); }

TEST(Arguments, HostFlagsAreNotMistakenForJoinedValues) {
  const Words host_flags{"-march=native", "-trigraphs", "-g3", "-o"};
  EXPECT_EQ(values_of(parse_nvcc(host_flags), Role::unknown), host_flags);
  EXPECT_EQ(last_value(parse_nvcc({"-DA=1"}), Role::define), "A=1");
}

RC_GTEST_PROP(Arguments, RenderingUndoesParsing, ()) {
  const auto word = rc::gen::element<std::string>("-I", "-Ix", "-o", "-c", "a.cu", "-arch=sm_80", "-", "", "--x", "-z");
  const auto words = *rc::gen::container<Words>(word);
  RC_ASSERT(render(parse_nvcc(words)) == words);
}

TEST(Arguments, OptionsFilesExpand) {
  const auto read = [](const Path&) -> Result<std::string> { return "-I\"a b\"\r\n-Ic\\ d"; };
  const auto expanded = expand_options_files(parse_nvcc({"-optf", "f"}), read).value();
  EXPECT_EQ(values_of(expanded, Role::include_path), (Words{"a b", "c d"}));
}

TEST(Arguments, OptionsFilesThatIncludeEachOtherAreRefused) {
  const auto read = [](const Path&) -> Result<std::string> { return "-optf f -optf f"; };
  EXPECT_EQ(expand_options_files(parse_nvcc({"-optf", "f"}), read).error().message,
            "options files nest more than 16 deep at f");
}

}  // namespace cuweld::flags
