#include "distributed/sync_batch_norm_steps.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "testing/support/tensors.h"

namespace lockstep {
namespace {

// The rows are shared out among four ranks, two of which get none. The GPU is a simulated one.
TEST(SyncBatchNormStepsTest, BothSetsMakeABatchNorm) {
  const at::Tensor input = torch::randn({7, 3}, at::kDouble).requires_grad_();
  const at::Tensor upstream = torch::randn_like(input);
  const at::Tensor values = torch::rand({4, 3}, at::kDouble);
  const at::Tensor running = values.slice(0, 2).clone();
  const at::Tensor expected =
      at::batch_norm(input, values[0], values[1], running[0], running[1], true, 0.1, 0.01, false);
  expected.backward(upstream);

  for (const auto& [steps, device] :
       {std::pair(PlainSteps(), at::kCPU), {CudaSteps(), at::kCUDA}}) {
    const at::Tensor x = input.detach().to(device);
    const at::Tensor dy = upstream.to(device);
    const at::Tensor own = values.clone().to(device);
    const BatchNormState state{own[0], own[1], own[2], own[3], 0.1, 0.01};
    std::vector<at::Tensor> ranks;
    for (const at::Tensor& rows : x.split_with_sizes({0, 3, 0, 4})) {
      ranks.push_back(steps.statistics(rows, state));
    }
    const SyncBatchNormSteps::Saved saved = steps.join(x, at::stack(ranks), state);
    EXPECT_TRUE(Close(own.slice(0, 2).cpu(), running, 1e-12));
    EXPECT_TRUE(Close(steps.normalize(x, saved, state.bias, 0.01).cpu(), expected.detach(), 1e-12));
    EXPECT_TRUE(Close(steps.input_gradient(dy, x, saved, steps.gradient_sums(dy, x, saved)).cpu(),
                      input.grad(), 1e-12));
  }
}

}  // namespace
}  // namespace lockstep
