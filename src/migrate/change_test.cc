#include "migrate/change.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "base/text.h"
#include "os/files.h"
#include "os/process.h"

namespace cuweld::migrate {
namespace {

using testing::HasSubstr;

TEST(Diff, ShowsOnlyTheChangedLinesInContext) {
  EXPECT_EQ(unified_diff({"f", "1\n2\n3\n4\n5\n6\n", "1\n2\n3\n4\nfive\n6"}),
            "--- a/f\n+++ b/f\n@@ -2,5 +2,5 @@\n 2\n 3\n 4\n-5\n-6\n+five\n+6\n\\ No newline at end of file\n");
  EXPECT_EQ(unified_diff({"f", "1\n", std::nullopt}), "--- a/f\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-1\n");
  EXPECT_EQ(unified_diff({"f", "1\n", "1\n"}), "");
}

RC_GTEST_PROP(Diff, GitAppliesIt, ()) {
  const auto lines = rc::gen::container<Words>(rc::gen::element<std::string>("a\n", "b\r\n", "\n", "-- c\n", "\xFF"));
  const Words old_lines = *lines;
  Words new_lines = *rc::gen::arbitrary<bool>() ? old_lines : *lines;
  for (const std::string& line : *rc::gen::resize(3, lines)) {
    new_lines.insert(new_lines.begin() + *rc::gen::inRange<int>(0, static_cast<int>(new_lines.size()) + 1), line);
  }
  const Change change{*rc::gen::element<std::string>("f", "a b", "q\"\t\xC3\xA9"), "first\n" + join(old_lines, ""),
                      "start\n" + join(new_lines, "")};
  const auto scratch = os::ScratchDirectory::create().value();
  RC_ASSERT(os::write_file(scratch.path() / change.name, change.before).has_value());
  RC_ASSERT(os::write_file(scratch.path() / "patch", unified_diff(change)).has_value());
  RC_ASSERT(os::run_captured({.words = {"git", "apply", "patch"}, .directory = scratch.path()})->status == 0);
  RC_ASSERT(os::read_file(scratch.path() / change.name).value() == *change.after);
}

TEST(WriteChanges, WritesAllOrNone) {
  const auto scratch = os::ScratchDirectory::create().value();
  const Path root = scratch.path() / "source";
  for (const char* name : {"source/a", "source/old/b", "outside/c"}) {
    ASSERT_TRUE(os::write_if_changed(scratch.path() / name, "old"));
  }
  ASSERT_TRUE(os::make_link("../outside", root / "link"));
  const auto refusal = [&](const Change& second) {
    return write_changes(root, {{"a", "old", "new"}, second}).error().message;
  };
  EXPECT_THAT(refusal({"link/c", "old", "new"}), HasSubstr("through a link"));
  EXPECT_THAT(refusal({"../outside/c", "old", "new"}), HasSubstr("out of"));
  EXPECT_THAT(refusal({"old/b", "other", "new"}), HasSubstr("changed while"));
  EXPECT_EQ(os::read_file(root / "a").value(), "old");
  EXPECT_EQ(os::list_directory(root).size(), 3);

  ASSERT_TRUE(write_changes(root, {{"a", "old", "new"}, {"old/b", "old", std::nullopt}}));
  EXPECT_EQ(os::read_file(root / "a").value(), "new");
  EXPECT_THAT(os::list_directory(root), testing::ElementsAre(root / "a", root / "link"));
}

}  // namespace
}  // namespace cuweld::migrate
