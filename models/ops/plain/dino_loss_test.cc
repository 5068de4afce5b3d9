#include "models/ops/plain/dino_loss.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include <cmath>

namespace lockstep {
namespace {

TEST(DinoCrossEntropyTest, ItIsTheMeanOverPairsOfDifferentViews) {
  const at::Tensor student = at::randn({1, 3, 5}, at::kDouble),
                   teacher = at::randn({1, 2, 5}, at::kDouble);
  const at::Tensor center = at::randn({1, 5}, at::kDouble),
                   temperature = at::scalar_tensor(0.5, at::kDouble);
  double expected = 0;
  for (const auto& [taught, learnt] : {std::pair(0, 1), {0, 2}, {1, 0}, {1, 2}}) {
    const at::Tensor target = (2 * (teacher[0][taught] - center[0])).softmax(0);
    expected -= target.dot((10 * student[0][learnt]).log_softmax(0)).item<double>() / 4;
  }
  EXPECT_NEAR(DinoCrossEntropy(student, teacher, center, temperature).loss.item<double>(), expected,
              1e-12);
  EXPECT_NEAR(DinoCrossEntropy(student, center.expand({1, 2, 5}), center, temperature)
                  .entropy.item<double>(),
              std::log(5), 1e-12);
}

}  // namespace
}  // namespace lockstep
