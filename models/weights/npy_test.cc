#include "models/weights/npy.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace lockstep {
namespace {

// //tools:embed_test has NumPy open whole files.
TEST(NpyTest, TheLargestShapeFitsTheAlignedHeader) {
  const std::string header = NpyHeader(INT64_MAX, INT64_MAX);
  EXPECT_EQ(header.size() % 64, 0);
  EXPECT_EQ(header[8], header.size() - 10);
  EXPECT_THAT(header, testing::HasSubstr("9223372036854775807), } "));
}

}  // namespace
}  // namespace lockstep
