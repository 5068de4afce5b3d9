#include "models/ops/cpu/cpu_add_norm.h"

#include <gtest/gtest.h>
#include <torch/autograd.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "models/ops/add_norm.h"
#include "models/ops/dropout.h"
#include "testing/support/instruction_sets.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

struct AddNormCase {
  bool branch, scale, norm, post_norm;
};

// Float64 takes ATen's own path.
std::vector<at::Tensor> AddNormResults(const AddNormCase& c, at::ScalarType type) {
  torch::manual_seed(0);
  const at::ScalarType wide = c10::promoteTypes(type, at::kFloat);
  const auto leaf = [](bool wanted, at::IntArrayRef shape, at::ScalarType of) {
    return wanted ? RandomLeaf(shape, of) : at::Tensor();
  };
  const at::Tensor residual = RandomLeaf({1800, 37}, wide);
  const Branch branch{.values = leaf(c.branch, {1800, 37}, type),
                      .scale = leaf(c.scale, {37}, wide),
                      .kept = c.scale ? at::tensor({0.0, 2.0, 2.0}).to(wide) : at::Tensor()};
  const NormWeights norm{leaf(c.norm, {37}, wide), leaf(c.norm && c.branch, {37}, wide), 1e-3};
  const AutocastTo autocast(type);
  const auto [rows, input] = AddNorm(residual + 5, branch, norm, c.post_norm);
  EXPECT_EQ(input.scalar_type(), c.norm ? type : wide);
  ((rows * RandomLeaf({1800, 37}, wide)).sum() +
   (input.to(wide) * RandomLeaf({1800, 37}, wide)).sum())
      .backward();

  std::vector<at::Tensor> results = {rows, input};
  for (const at::Tensor& each : {residual, branch.values, branch.scale, norm.weight, norm.bias}) {
    if (each.defined()) results.push_back(each.grad());
  }
  return results;
}

TEST(CpuAddNormTest, EqualsThePlainPathToRounding) {
  for (const AddNormCase& c : {AddNormCase{true, false, true, true},
                               {true, true, true, false},
                               {false, false, true, false},
                               {false, false, true, true},
                               {true, true, false, false}}) {
    const auto expected = AddNormResults(c, at::kDouble);
    OnEachInstructionSet([&] {
      for (const at::ScalarType type : {at::kFloat, at::kBFloat16}) {
        const auto actual = AddNormResults(c, type);
        for (size_t i = 0; i < expected.size(); ++i)
          EXPECT_TRUE(RoundsTo(actual[i], expected[i], 2e-6)) << i;
      }
    });
  }
}

TEST(CpuAddNormTest, BothPassesUseTheMaskOfDropoutAndAdd) {
  const at::Tensor residual = at::randn({1000, 37}), values = RandomLeaf({1000, 37}, at::kFloat);
  torch::manual_seed(1);
  const at::Tensor expected = DropoutAndAdd(values, 0.3, residual);
  torch::manual_seed(1);
  const at::Tensor actual = AddNorm(residual, {.values = values, .dropout = 0.3}, {}, false).rows;
  EXPECT_TRUE(Close(actual, expected, 1e-6));
  EXPECT_TRUE(Close(torch::autograd::grad({actual}, {values}, {residual})[0],
                    torch::autograd::grad({expected}, {values}, {residual})[0], 1e-6));
}

}  // namespace
}  // namespace lockstep
