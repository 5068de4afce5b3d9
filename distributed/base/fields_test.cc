#include "distributed/base/fields.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

TEST(FieldsTest, AnyBytesSurviveOnOneLine) {
  const Fields fields = {"", "a\tb\n", std::string("\0\xff\\", 3), "-12"};
  const std::string line = JoinFields(fields);
  EXPECT_EQ(line.find('\n'), std::string::npos);
  EXPECT_EQ(SplitFields(line), fields);
  EXPECT_EQ(NumberAt(fields, 3), -12);
  EXPECT_EQ(NumberAt(fields, 4), 0);
}

}  // namespace
}  // namespace lockstep
