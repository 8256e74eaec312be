#include "toolchain/gpus.h"

#include <gtest/gtest.h>

namespace cuweld::toolchain {
namespace {

TEST(Gpus, AreThoseThatTheVariableLeaves) {
  const auto visible = [](const std::optional<std::string>& value) {
    Words names;
    for (const auto& gpu : parse_gpus("Tesla T4, 7.5, GPU-aa\nRTX 5090, 12.0, GPU-bb\nOld, [N/A], GPU-cc\n", value)) {
      names.push_back(gpu.architecture.text());
    }
    return join(names, " ");
  };
  EXPECT_EQ(visible({}), "75 120");
  EXPECT_EQ(visible(""), "");
  EXPECT_EQ(visible("1,0"), "120 75");
  EXPECT_EQ(visible("GPU-b"), "120");
  EXPECT_EQ(visible("0,-1,1"), "75");
}

TEST(Releases, KnowWhichBroughtEachPtx) {
  EXPECT_EQ(release_of_ptx({7, 8}).text(), "11.8");
  EXPECT_EQ(release_of_ptx({8, 0}).text(), "12.0");
  EXPECT_EQ(release_of_ptx({8, 8}).text(), "12.9");
  EXPECT_EQ(release_of_ptx({9, 2}).text(), "13.2");
}

}  // namespace
}  // namespace cuweld::toolchain
