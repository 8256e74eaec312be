#include "binary/images.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "os/files.h"

namespace cuweld::binary {
namespace {

std::string sample_fatbin(const char* name) { return *os::read_file(Path(CUWELD_TEST_DATA) / "kernels" / name); }

}  // namespace

TEST(Fatbin, BothPackingsGiveACubin) {
  for (const auto& [name, packing] :
       {std::pair{"lz4.fatbin", Image::Packing::lz4}, {"zstd.fatbin", Image::Packing::zstd}}) {
    const std::string bytes = sample_fatbin(name);
    const Image image = fatbin_images(bytes)->at(0);
    EXPECT_EQ(image.packing, packing);
    EXPECT_EQ(image.target.sm(), "sm_90");
    std::string buffer;
    EXPECT_EQ(cubin_target(*Elf::parse(*unpack(image, buffer))).sm(), "sm_90");
  }
}

TEST(Fatbin, SeveralMayFollowEachOtherWithPadding) {
  const std::string bytes = sample_fatbin("lz4.fatbin") + std::string(9, '\0') + sample_fatbin("zstd.fatbin");
  EXPECT_EQ(fatbin_images(bytes)->size(), 2);
}

TEST(Fatbin, EveryCutIsAnError) {
  const std::string bytes = sample_fatbin("zstd.fatbin");
  for (size_t size = 1; size < bytes.size(); ++size) ASSERT_FALSE(fatbin_images(Bytes(bytes).substr(0, size))) << size;
}

TEST(Fatbin, AFalseSizeIsRefusedBeforeAnythingIsAllocated) {
  for (const char* name : {"lz4.fatbin", "zstd.fatbin"}) {
    const std::string bytes = sample_fatbin(name);
    Image image = fatbin_images(bytes)->at(0);
    image.unpacked_size = uint64_t{1} << 30U;
    std::string buffer;
    EXPECT_TRUE(contains(unpack(image, buffer).error().message, "wrong size"));
    EXPECT_TRUE(buffer.empty());
  }
}

TEST(Elf, ACutFileIsCalledTruncated) {
  const std::string bytes = sample_fatbin("zstd.fatbin");
  std::string buffer;
  const Bytes cubin = *unpack(fatbin_images(bytes)->at(0), buffer);
  for (const size_t size : {size_t{10}, size_t{64}, cubin.size() / 2}) {
    EXPECT_TRUE(contains(Elf::parse(cubin.substr(0, size)).error().message, "truncated")) << size;
  }
}

}  // namespace cuweld::binary
