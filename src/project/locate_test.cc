#include "project/locate.h"

#include <gtest/gtest.h>

namespace cuweld::project {

TEST(Locate, CallsAndSettings) {
  constexpr std::string_view text =
      "\xEF\xBB\xBFproject(app)\r\nset(CUDA_NVCC_FLAGS\r\n  -G) # -O3\r\nCUDA_ADD_LIBRARY (\r\n  one a.cu)\r\n"
      "cuda_add_library(two b.cu)\r\nmy_wrapper(app c.cu)\r\n";
  EXPECT_EQ(line_of_call(text, "cuda_add_library", "one"), 4);
  EXPECT_EQ(line_of_call(text, "cuda_add_executable", "app"), 7);
  EXPECT_EQ(line_of_call(text, "cuda_add_library", "three"), 0);
  EXPECT_EQ(line_of_setting(text, "CUDA_NVCC_FLAGS", "-G"), 3);
  EXPECT_EQ(line_of_setting(text, "CUDA_NVCC_FLAGS", "-O3"), 0);
}

}  // namespace cuweld::project
