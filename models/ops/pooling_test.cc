#include "models/ops/pooling.h"

#include <gtest/gtest.h>
#include <torch/autograd.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "testing/support/instruction_sets.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

TEST(PoolingTest, OnTheCpuItEqualsAtenToRounding) {
  const auto results = [](at::ScalarType type) {
    torch::manual_seed(0);
    const at::Tensor x = RandomLeaf({3, 21, 5, 4}, type),
                     mixer = RandomLeaf({21, 21}, c10::promoteTypes(type, at::kFloat));
    const at::Tensor y =
        Gate(x, [&](const at::Tensor& means) { return means.mm(mixer).sigmoid(); });
    y.backward(RandomLeaf(x.sizes(), type));
    return std::vector{y, x.grad(), mixer.grad(), MeanOfPixels(x.detach()), MaxPool(x.detach())};
  };
  const auto expected = results(at::kDouble);
  OnEachInstructionSet([&] {
    for (const at::ScalarType type : {at::kFloat, at::kBFloat16}) {
      const auto actual = results(type);
      for (size_t i = 0; i < expected.size(); ++i)
        EXPECT_TRUE(RoundsTo(actual[i], expected[i], 2e-6)) << i;
    }
  });
}

}  // namespace
}  // namespace lockstep
