#include "base/text.h"

#include <gtest/gtest.h>

#include "base/digest.h"
#include "base/table.h"

namespace cuweld {

TEST(Text, SplitDropsEmptyPieces) { EXPECT_EQ(split(";a;;b c;", "; "), (Words{"a", "b", "c"})); }

TEST(Text, LinesEndEitherWay) { EXPECT_EQ(lines_of("a\r\n\nb"), (std::vector<std::string_view>{"a", "", "b"})); }

TEST(Text, NumbersAreWhole) {
  EXPECT_EQ(parse_number("86"), 86);
  EXPECT_EQ(parse_number("86a"), std::nullopt);
}

TEST(Text, SuggestsOnlyWhatIsNear) {
  EXPECT_EQ(nearest("--strcit", {"--arch", "--strict"}), "--strict");
  EXPECT_EQ(nearest("--banana", {"--arch", "--strict"}), std::nullopt);
}

TEST(Text, TablesCountCharactersNotBytes) {
  EXPECT_EQ(render_table({{"é", "1"}, {"ab", "10"}}, "lr"), "é    1\nab  10\n");
}

TEST(Digest, IsSha256) {
  EXPECT_EQ(digest_of("abc").hex(), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

}  // namespace cuweld
