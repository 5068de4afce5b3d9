#include "models/ops/kernels.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/autograd.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "testing/simulated_gpus/census.h"
#include "testing/support/ranks.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Key;
using testing::Not;
using testing::Pair;

constexpr Kernels kOwn{.own_batch_norm = true, .own_pixels = true};

BatchNormState NewState(const at::TensorOptions& options) {
  return {at::full({8}, 2.0, options).requires_grad_(), at::zeros({8}, options).requires_grad_(),
          at::zeros({8}, options), at::ones({8}, options)};
}

std::map<std::string, int64_t> CallsOfBatchNorm(const Kernels& kernels, at::ScalarType type) {
  const auto options = at::device(at::kCUDA).dtype(type);
  const BatchNormState state = NewState(options);
  const at::Tensor x = at::randn({16, 3, 3, 8}, options).permute({0, 3, 1, 2}).requires_grad_();
  simulated::TakeCounts(simulated::kCall);
  torch::autograd::grad({kernels.BatchNorm(x, state, true, 8, {x, Activation::kRelu})},
                        {state.weight}, {x});
  return simulated::TakeCounts(simulated::kCall);
}

TEST(KernelsTest, OurBatchNormTakesTwoLaunchesEachWay) {
  EXPECT_THAT(
      CallsOfBatchNorm(kOwn, at::kFloat),
      ElementsAre(Pair("lockstep::batch_norm_backward", 1), Pair("lockstep::batch_norm_forward", 1),
                  Pair("lockstep::batch_norm_gradient_sums", 1),
                  Pair("lockstep::batch_norm_moments", 1)));
}

TEST(KernelsTest, AtensBatchNormServesOtherwiseAndJoinsNoGroups) {
  for (const auto& calls :
       {CallsOfBatchNorm({}, at::kFloat), CallsOfBatchNorm(kOwn, at::kDouble)}) {
    EXPECT_THAT(calls, Contains(Pair("aten::native_batch_norm", 8)));
    EXPECT_THAT(calls, Not(Contains(Key("aten::cat"))));
  }
}

TEST(KernelsTest, EverySyncBatchNormEqualsThePlainOneWithUnequalAndEmptyShares) {
  RunOnRanks(4, [](ProcessGroup& group) {
    const int64_t images = std::array{0, 5, 40, 1}[group.rank()];
    torch::manual_seed(group.rank());
    const at::Tensor values = at::randn({3, images, 8, 3, 3}) + group.rank();
    const auto results = [&](const Kernels& kernels, const at::TensorOptions& options) {
      const BatchNormState state = NewState(options);
      const at::Tensor x = values[0].to(options).requires_grad_();
      const at::Tensor residual = values[1].to(options).requires_grad_();
      const at::Tensor y = kernels.SyncBatchNorm(x, state, group, 2, {residual, Activation::kRelu});
      std::vector<at::Tensor> all = torch::autograd::grad(
          {y}, {x, residual, state.weight, state.bias}, {values[2].to(options)});
      all.insert(all.end(), {y, state.running_mean, state.running_var});
      for (at::Tensor& result : all) result = result.to(at::kCPU, at::kFloat);
      return all;
    };
    const std::vector<at::Tensor> expected = results({}, at::kDouble);
    for (const Kernels& kernels : {kOwn, Kernels()}) {
      const std::vector<at::Tensor> actual = results(kernels, at::kCUDA);
      for (size_t i = 0; i < expected.size(); ++i)
        EXPECT_TRUE(Close(actual[i], expected[i], 2e-6)) << i;
    }
  });
}

}  // namespace
}  // namespace lockstep
