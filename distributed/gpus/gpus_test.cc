#include "distributed/gpus/gpus.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

// testing/dry_cuda tests the class of a CUDA build.
TEST(GpusTest, ABuildWithoutCudaHasNoneAndRefusesToSelectOne) {
  Gpus none;
  EXPECT_FALSE(none.built_in());
  EXPECT_EQ(none.Count(), 0);
  EXPECT_THROW(none.Select(0), std::logic_error);
}

}  // namespace
}  // namespace lockstep
