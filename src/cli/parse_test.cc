#include "cli/parse.h"

#include <gtest/gtest.h>

namespace cuweld::cli {
namespace {

Result<Given> parse_sample(const Words& words) {
  return parse_words({.name = "sample",
                      .options = {{.name = "SOURCE", .takes = Takes::one},
                                  {.name = "--strict"},
                                  {.name = "--debug", .takes = Takes::maybe_one},
                                  {.name = "--jobs", .alias = "-j", .takes = Takes::one},
                                  {.name = "--format", .takes = Takes::one, .choices = {"json", "csv"}},
                                  {.name = "-D", .takes = Takes::many}},
                      .rest_name = "REST"},
                     words);
}

}  // namespace

TEST(Parse, ReadsEveryKindOfOption) {
  const Given given = parse_sample({"-DA=1", "-D", "B=[2,3]", "--debug", "src", "-j4", "--", "--fresh"}).value();
  EXPECT_EQ(given.values("-D"), (Words{"A=1", "B=[2,3]"}));
  EXPECT_EQ(given.value("SOURCE"), "src");
  EXPECT_EQ(given.value("--jobs"), "4");
  EXPECT_TRUE(given.has("--debug"));
  EXPECT_EQ(given.value("--debug"), std::nullopt);
  EXPECT_FALSE(given.has("--strict"));
  EXPECT_EQ(given.rest, Words{"--fresh"});
  EXPECT_EQ(parse_sample({"--debug=app", "--debug=*.cu"})->values("--debug"), (Words{"app", "*.cu"}));
}

TEST(Parse, SuggestsTheNearSpelling) {
  EXPECT_EQ(parse_sample({"--strikt"}).error().message, "unknown option --strikt; did you mean --strict?");
  EXPECT_EQ(parse_sample({"--format", "jsn"}).error().message, "--format cannot be jsn; did you mean json?");
  EXPECT_EQ(parse_sample({"a", "b"}).error().message, "unexpected argument b; see `cuweld sample --help`");
}

}  // namespace cuweld::cli
