#include "distributed/gpus/upload.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "testing/simulated_gpus/census.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

TEST(UploadTest, CopiesNothingOnTheCpu) {
  const at::Tensor bytes = StagingBytes(7, c10::kCPU);
  EXPECT_EQ(Upload(bytes, c10::kCPU).data_ptr(), bytes.data_ptr());
  EXPECT_TRUE(Equal(Upload(std::vector<int64_t>{0, 1}, c10::kCPU), torch::arange(2)));
}

// The simulated GPU throws if a use is not ordered after the copy, or if the copy's memory is freed
// while another stream may still read it.
TEST(UploadTest, OnAGpuTheHostDoesNotWaitAndLaterWorkDoes) {
  const c10::Device gpu(c10::kCUDA, 0);
  EXPECT_TRUE(StagingBytes(7, gpu).is_pinned());
  simulated::TakeCounts(simulated::kWait);
  std::vector<at::Tensor> lists = UploadTogether({{1, 2}, {}, {3}}, gpu);
  const at::Tensor sum = lists[0] + lists[2];
  lists.clear();
  EXPECT_TRUE(simulated::TakeCounts(simulated::kWait).empty());
  EXPECT_TRUE(Equal(sum.cpu(), torch::tensor({4, 5})));
}

}  // namespace
}  // namespace lockstep
