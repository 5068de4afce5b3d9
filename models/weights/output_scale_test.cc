#include "models/weights/output_scale.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "models/weights/state_dict.h"

namespace lockstep {
namespace {

std::pair<double, double> WeightAndBias(const Value& layer) {
  return {Restore(layer.At("weight").AsTensor()).item<double>(),
          Restore(layer.At("bias").AsTensor()).item<double>()};
}

TEST(OutputScaleTest, ALayerKeepsItsAnswersUnlessTheyAreOutOfReach) {
  const Value::Dict layer = {{"weight", Store(at::full({1, 1}, 3.0))},
                             {"bias", Store(at::full({1}, 6.0))}};
  const OutputScale near{4, 2}, far{400'000, 1000};
  EXPECT_EQ(WeightAndBias(near.TakenOutOf(layer)), std::pair(1.5, 1.0));
  EXPECT_EQ(WeightAndBias(near.FoldedInto(near.TakenOutOf(layer))), std::pair(3.0, 6.0));
  EXPECT_EQ(WeightAndBias(far.FoldedInto(far.TakenOutOf(layer))), std::pair(0.0, 400'000.0));
}

}  // namespace
}  // namespace lockstep
