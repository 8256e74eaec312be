#include "base/fields.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace cuweld {

RC_GTEST_PROP(Fields, KeepAnyValue, (const Words& values)) {
  Fields fields;
  fields.add_each("name", values);
  RC_ASSERT(Fields::parse(fields.render("test"), "test")->all("name") == values);
}

TEST(Fields, RefuseAnotherKindAndANewerVersion) {
  EXPECT_FALSE(Fields::parse("cuweld-other 1\n", "test"));
  EXPECT_EQ(Fields::parse("cuweld-test 2\n", "test").error().message, "a newer cuweld wrote it");
}

}  // namespace cuweld
