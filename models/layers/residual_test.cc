#include "models/layers/residual.h"

#include <gtest/gtest.h>
#include <torch/autograd.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "testing/simulated_gpus/census.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

struct Network {
  explicit Network(bool pre_norm) : pre_norm(pre_norm) {
    for (const at::Tensor& parameter : module.parameters()) parameter.detach().normal_(0, 0.5);
    module.to(at::kCUDA);
  }

  // Returns the output of three branches, and the gradients.
  std::vector<at::Tensor> Run(const at::Tensor& x, bool fuses) const {
    torch::manual_seed(0);
    const Residual residual({norm.weight, norm.bias, 1e-5}, pre_norm, scale);
    Hidden hidden(x, fuses);
    for (int i = 0; i < 3; ++i)
      hidden = residual(
          hidden, {.drop_path = 0.3, .sequences = 4},
          [](const at::Tensor& input, int64_t) { return input.sin(); }, last);
    const at::Tensor y = hidden.Sum();
    std::vector<at::Tensor> results = torch::autograd::grad({y}, module.parameters(), {x});
    results.push_back(y);
    return results;
  }

  bool pre_norm;
  torch::nn::Module module;
  LayerNorm norm{module, "norm", 8, 1e-5};
  Dense last{module, "last", 8, 8};
  at::Tensor scale = AddParameter(module, "scale", {8});
};

TEST(ResidualTest, OurKernelGivesAtensResultsWithOneLaunchForEachSumAndNorm) {
  for (const bool pre_norm : {false, true}) {
    const Network network(pre_norm);
    const at::Tensor x = at::randn({12, 8}, at::kCUDA);
    const std::vector<at::Tensor> expected = network.Run(x, /*fuses=*/false);
    simulated::TakeCounts(simulated::kCall);
    const std::vector<at::Tensor> actual = network.Run(x, /*fuses=*/true);
    EXPECT_EQ(simulated::TakeCounts(simulated::kCall)["lockstep::add_norm_forward"],
              pre_norm ? 4 : 3);
    for (size_t i = 0; i < expected.size(); ++i)
      EXPECT_TRUE(Close(actual[i].cpu(), expected[i].cpu(), 1e-5)) << i;
  }
}

}  // namespace
}  // namespace lockstep
