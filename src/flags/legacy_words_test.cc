#include "flags/legacy_words.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "flags/editing.h"

namespace cuweld::flags {

TEST(LegacyWords, SplitAsCMakeDoesTheSecondTime) {
  EXPECT_EQ(split_legacy_flags("-g;;-G  -arch sm_20; -O2"), (Words{"-g", "-G", "-arch", "sm_20", "-O2"}));
  EXPECT_EQ(split_legacy_flags(R"(-Xcompiler "-a -b" -DA="x y" -DB=\"z\")"),
            (Words{"-Xcompiler", "-a -b", R"(-DA="x y")", R"(-DB="z")"}));
  EXPECT_EQ(split_cmake_list(R"(a;;b\;c)"), (Words{"a", "b;c"}));
}

RC_GTEST_PROP(Editing, AHostWordSurvivesNvcc, ()) {
  const auto word =
      *rc::gen::nonEmpty(rc::gen::container<std::string>(rc::gen::elementOf(std::string("a-=, \"'\\$;"))));
  RC_ASSERT(host_words_of(host_argument(word, "")) == Words{word});
}

}  // namespace cuweld::flags
