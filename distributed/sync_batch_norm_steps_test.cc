#include "distributed/sync_batch_norm_steps.h"

#include <gtest/gtest.h>
#include <torch/library.h>
#include <torch/torch.h>

#include "testing/tensors.h"
namespace lockstep {
namespace {

using at::Tensor;
using Optional = const std::optional<Tensor>&;

// Stand-ins for the CUDA operators on [N, C] inputs, by the formulas of their kernels.
std::tuple<Tensor, Tensor> Stats(const Tensor& x, double epsilon) {
  return {x.mean(0), (x.var(0, false) + epsilon).rsqrt()};
}

Tensor Elemt(const Tensor& x, Optional weight, Optional bias, const Tensor& mean,
             const Tensor& invstd, double /*epsilon*/) {
  return (x - mean) * invstd * *weight + *bias;
}

std::tuple<Tensor, Tensor, Tensor, Tensor> BackwardReduce(const Tensor& dy, const Tensor& x,
                                                          const Tensor& mean, const Tensor& invstd,
                                                          Optional /*weight*/, bool /*input*/,
                                                          bool /*weight*/, bool /*bias*/) {
  const Tensor dot = (dy * (x - mean)).sum(0);
  return {dy.sum(0), dot, dot * invstd, dy.sum(0)};
}

Tensor BackwardElemt(const Tensor& dy, const Tensor& x, const Tensor& mean, const Tensor& invstd,
                     Optional weight, const Tensor& sum_dy, const Tensor& sum_dy_xmu,
                     const Tensor& counts) {
  EXPECT_EQ(counts.scalar_type(), at::kInt);
  return (dy - sum_dy / counts.sum() - (x - mean) * invstd * invstd * sum_dy_xmu / counts.sum()) *
         invstd * *weight;
}

TEST(SyncBatchNormStepsTest, BothSetsMakeABatchNorm) {
  torch::Library library(torch::Library::IMPL, "aten", c10::DispatchKey::CPU, __FILE__, __LINE__);
  library.impl("batch_norm_stats", Stats)
      .impl("batch_norm_elemt", Elemt)
      .impl("batch_norm_backward_reduce", BackwardReduce)
      .impl("batch_norm_backward_elemt", BackwardElemt);
  const Tensor input = torch::randn({7, 3}, at::kDouble).requires_grad_();
  const Tensor dy = torch::randn_like(input);
  const Tensor weight = torch::randn({3}, at::kDouble);
  const Tensor bias = torch::randn_like(weight);
  const Tensor expected = at::batch_norm(input, weight, bias, {}, {}, true, 0, 0.01, false);
  expected.backward(dy);

  const Tensor x = input.detach();
  for (const SyncBatchNormSteps* steps : {&PlainSteps(), &CudaSteps()}) {
    const Tensor moments = steps->moments(x, 0.01);
    const SyncBatchNormSteps::Saved saved{weight, moments[0], (moments[1] + 0.01).rsqrt(),
                                          torch::tensor({3.0, 4.0})};
    EXPECT_TRUE(Close(steps->normalize(x, saved, bias, 0.01), expected.detach(), 1e-12));
    EXPECT_TRUE(Close(steps->input_gradient(dy, x, saved, steps->gradient_sums(dy, x, saved)),
                      input.grad(), 1e-12));
  }
}

}  // namespace
}  // namespace lockstep
