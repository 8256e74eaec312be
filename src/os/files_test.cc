#include "os/files.h"

#include <gtest/gtest.h>

namespace cuweld::os {

TEST(Files, AnEqualFileKeepsItsTime) {
  const auto scratch = ScratchDirectory::create().value();
  const Path file = scratch.path() / "new/file";
  ASSERT_TRUE(write_if_changed(file, "text"));
  const auto before = status_of(file);
  ASSERT_TRUE(write_if_changed(file, "text"));
  EXPECT_EQ(status_of(file), before);
  EXPECT_EQ(list_directory(file.parent_path()), std::vector{file});
}

TEST(Files, ReadingStopsAtTheLimit) { EXPECT_FALSE(read_file("/dev/zero", 4096)); }

TEST(Files, AbsolutePathsHaveNoTrailingSlash) { EXPECT_EQ(absolute_path("/a/./b/../c/").native(), "/a/c"); }

}  // namespace cuweld::os
