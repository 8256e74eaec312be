// Runs the translated commands through the real clang.
#include "toolchain/clang_setup.h"

#include <gmock/gmock.h>

#include "binary/images.h"
#include "os/files.h"
#include "os/process.h"
#include "toolchain/search.h"

namespace cuweld::toolchain {
namespace {

class RealClang : public testing::Test {
 protected:
  void SetUp() override {
    const auto choice = choose_toolkit();
    const auto found = choice ? choose_clang(choice->toolkit) : fail("no toolkit");
    if (!found) GTEST_SKIP() << found.error().message;
    toolkit_ = choice->toolkit;
    clang_ = found->compiler;
    ASSERT_TRUE(os::write_file(folder_.path() / "k.cu", R"(
        #if defined(NEEDS_OPENMP) && !defined(_OPENMP)
        #error a host flag did not reach this pass
        #endif
        extern "C" __global__ void k(float* p) { p[0] = sqrtf(p[1]); p[2] = p[3] / p[4]; p[5] = p[6] * p[7] + p[8]; }
        int main() { return __CUDACC_VER_MAJOR__ < 9; })"));
  }

  // Returns the file `out`.
  std::string compile(const std::string& line) {
    const auto arguments = flags::parse_nvcc(split("k.cu -o out " + line, " "));
    const auto command = flags::translate_for_clang(arguments, clang_setup(toolkit_, clang_.major));
    Words words{clang_.path};
    append(words, command.value().words);
    const auto finished = os::run_captured({.words = words, .directory = folder_.path()});
    EXPECT_EQ(finished.value().err, "");
    if (!command->wrapped_fatbin.empty()) {
      EXPECT_TRUE(unwrap_fatbin(folder_.path() / command->wrapped_fatbin));
    }
    return os::read_file(folder_.path() / "out").value_or("");
  }

  static std::string described(const Result<std::vector<binary::Image>>& images) {
    Words names;
    for (const auto& image : images.value()) {
      names.push_back((image.kind == binary::Image::Kind::ptx ? "ptx " : "") + image.target.sm());
    }
    std::ranges::sort(names);
    return join(names, ",");
  }

  os::ScratchDirectory folder_ = os::ScratchDirectory::create().value();
  Toolkit toolkit_;
  Compiler clang_;
};

TEST_F(RealClang, ArithmeticIsAsPreciseAsNvccs) {
  using testing::HasSubstr;
  if (clang_.major < 21) GTEST_SKIP() << "its sqrtf is always approximate";
  EXPECT_THAT(compile("-ptx -arch=sm_80 -Xcompiler -fopenmp -DNEEDS_OPENMP"),
              AllOf(HasSubstr("sqrt.rn.f32"), HasSubstr("div.rn.f32"), HasSubstr("fma.rn")));
  EXPECT_THAT(
      compile("-ptx -arch=sm_80 --use_fast_math --fmad=false -lineinfo"),
      AllOf(HasSubstr("sqrt.approx.ftz"), HasSubstr("div.approx.ftz"), Not(HasSubstr("fma.")), HasSubstr(".loc")));
}

TEST_F(RealClang, MakesEveryKindOfOutput) {
  EXPECT_EQ(described(binary::embedded_images(compile("-cubin -arch=sm_80 -G -maxrregcount 32"))), "sm_80");
  EXPECT_EQ(described(binary::fatbin_images(compile("-fatbin -gencode arch=compute_75,code=sm_75 -arch=sm_80"))),
            "ptx sm_80,sm_75,sm_80");
  EXPECT_EQ(described(binary::embedded_images(compile("-dc -arch=sm_80 -MD -MF out.d -MT target"))), "sm_80");
  EXPECT_THAT(os::read_file(folder_.path() / "out.d").value(), testing::StartsWith("target: "));
}

TEST_F(RealClang, BuildsAProgramWithEachToolkit) {
  for (const auto& toolkit : find_toolkits()) {
    if (toolkit.target.name.empty() || !compiles_cuda_with(clang_, toolkit) || !toolkit.builds({80})) continue;
    toolkit_ = toolkit;
    const std::string program = compile("-gencode arch=compute_80,code=sm_80 --default-stream per-thread");
    EXPECT_EQ(described(binary::embedded_images(program)), "sm_80") << toolkit.root;
    EXPECT_EQ(os::run_captured({.words = {folder_.path() / "out"}}).value().status, 0);
  }
}

}  // namespace
}  // namespace cuweld::toolchain
