#include "base/quoting.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace cuweld {

RC_GTEST_PROP(Quoting, SplittingUndoesQuoting, (const Words& words)) {
  RC_ASSERT(split_shell_words(shell_line(words)).value() == words);
}

TEST(Quoting, SplitsAsAShellDoes) {
  EXPECT_EQ(split_shell_words(R"(a\ b "c \"d\" \e" '' -D'x y')").value(), (Words{"a b", R"(c "d" \e)", "", "-Dx y"}));
  EXPECT_FALSE(split_shell_words("it's"));
}

TEST(Quoting, CMakeExpandsNothing) { EXPECT_EQ(cmake_quoted(R"(${a} "b" \)"), R"("\${a} \"b\" \\")"); }

}  // namespace cuweld
