// A build folder of format version 1 must open in every later release.
#include <gtest/gtest.h>

#include "project/build.h"
#include "project/commands.h"
#include "project/legacy_call.h"
#include "project/wishes.h"
#include "repair/journal.h"

namespace cuweld::project {
namespace {

const Path sample_folder = CUWELD_TEST_DATA "/formats/build-folder-1";

}  // namespace

TEST(BuildFolder1, Options) {
  const auto options = read_options(sample_folder);
  EXPECT_EQ(options->architectures, "80,86-real");
  EXPECT_EQ(options->definitions, Words{"N=3"});
  EXPECT_EQ(program_of(*options, "app").value_or(""), "/project/build/app");
}

TEST(BuildFolder1, JobsAndSettings) {
  const auto job = read_job(sample_folder / "cuweld/jobs/app.1");
  EXPECT_EQ(job->settings.toolkit.name(), "CUDA 13.0");
  EXPECT_TRUE(job->settings.toolkit.builds({90}));
  repair::Ledger ledger;
  EXPECT_EQ(join(flags::render(legacy_call(*job, {"OBJ", "a.cu", "a.o", "a.d"}, ledger).arguments), " "),
            "a.cu -c -o a.o -MD -MF a.d -m64 -DN=3 -Xcompiler -O3 -arch=sm_20 -DFAST -DNVCC -I/cuda/include");
}

TEST(BuildFolder1, WhatABuildLeaves) {
  const CommandNote note = read_commands(sample_folder).at(0);
  EXPECT_EQ(note.arguments.at(0).origin, "--arch");
  EXPECT_EQ(note.ignored.at(0).reason, "--arch overrules it");
  EXPECT_EQ(repair::read_journal(sample_folder).at(0).change, "first line\nsecond line");
  EXPECT_EQ(read_wishes(sample_folder), (Wishes{"/cuda-12/bin/nvcc", "it has __shfl", {"app"}}));
  EXPECT_EQ(read_fields(sample_folder / "cuweld/unclaimed", "unclaimed")->one("sources"), "/project/b.cu");
}

}  // namespace cuweld::project
