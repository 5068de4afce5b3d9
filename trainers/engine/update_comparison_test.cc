#include "trainers/engine/update_comparison.h"

#include <gtest/gtest.h>
#include <torch/types.h>

namespace lockstep {
namespace {

// Both updates move two weights by 1 and count themselves. `vary` changes the second one.
bool UpdatesAgree(
    const std::function<void(at::Tensor& weights, at::Tensor& count, at::Tensor& loss)>& vary) {
  at::Tensor weights = at::full({2}, 1000.0F), count = at::zeros({}, at::kLong),
             loss = at::ones({});
  const auto update = [&] {
    weights += 1;
    count += 1;
  };
  UpdateComparison comparison({{weights}, {count}});
  update();
  comparison.Rewind(loss);
  EXPECT_EQ(weights[0].item<float>(), 1000);
  update();
  vary(weights, count, loss);
  return comparison.Agrees(loss);
}

TEST(UpdateComparisonTest, AnErrorIsJudgedAgainstTheChangeAndNotTheValue) {
  EXPECT_TRUE(UpdatesAgree([](auto& weights, auto&, auto&) { weights += 0.01; }));
  EXPECT_FALSE(UpdatesAgree([](auto& weights, auto&, auto&) { weights += 0.2; }));
  EXPECT_FALSE(UpdatesAgree([](auto& weights, auto&, auto&) { weights[0] = NAN; }));
  EXPECT_FALSE(UpdatesAgree([](auto&, auto& count, auto&) { count += 1; }));
  EXPECT_FALSE(UpdatesAgree([](auto&, auto&, auto& loss) { loss += 0.01; }));
}

}  // namespace
}  // namespace lockstep
