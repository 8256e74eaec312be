#include "kernels/changes.h"

#include <gtest/gtest.h>

namespace cuweld::kernels {
namespace {

Kernel kernel_in(std::string source, uint64_t registers, std::optional<Spills> spills = Spills{}) {
  return {.name = "f()",
          .architecture = {80},
          .source = std::move(source),
          .figures = {.registers = registers},
          .spills = spills};
}

std::string changes_as_text(const Kernels& before, const Kernels& after) {
  Words lines;
  for (const auto& change : changes_between(before, after)) {
    lines.push_back(formatted("{} {} {}", change.kind_text(), change.kernel->source, change.differences_text()));
  }
  return join(lines, "|");
}

}  // namespace

TEST(Changes, SpillsOutweighRegisters) {
  EXPECT_EQ(changes_as_text({kernel_in("a", 32)}, {kernel_in("a", 40)}),
            "worse a occupancy 100% -> 75%, registers 32 -> 40");
  EXPECT_EQ(changes_as_text({kernel_in("a", 30)}, {kernel_in("a", 24, Spills{8, 0})}),
            "worse a spill stores 0 B -> 8 B, registers 30 -> 24");
  EXPECT_EQ(changes_as_text({kernel_in("a", 30)}, {kernel_in("a", 24)}), "better a registers 30 -> 24");
}

TEST(Changes, UnknownSpillsAreNotCompared) {
  EXPECT_EQ(changes_as_text({kernel_in("a", 30, Spills{8, 8})}, {kernel_in("a", 30, std::nullopt)}), "");
}

TEST(Changes, NamesakesAreToldApartBySourceAndAMovedKernelIsNotNew) {
  EXPECT_EQ(changes_as_text({kernel_in("a", 10), kernel_in("b", 20)}, {kernel_in("b", 20), kernel_in("a", 10)}), "");
  EXPECT_EQ(changes_as_text({kernel_in("a", 10), kernel_in("b", 20)}, {kernel_in("b", 20)}), "gone a ");
  EXPECT_EQ(changes_as_text({kernel_in("a", 10)}, {kernel_in("moved", 10)}), "");
  EXPECT_EQ(changes_as_text({kernel_in("b", 10)}, {kernel_in("a", 12), kernel_in("b", 10)}), "new a ");
}

}  // namespace cuweld::kernels
