#include "models/layers/transformer_block.h"

#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

namespace lockstep {
namespace {

constexpr BlockOptions kVit{.hidden_size = 8,
                            .heads = 2,
                            .intermediate_size = 6,
                            .pre_norm = true,
                            .activation = Activation::kSilu,
                            .gated = true,
                            .drop_path = 0.5};

void Randomize(torch::nn::Module& block) {
  torch::manual_seed(0);
  for (const at::Tensor& parameter : block.parameters()) parameter.detach().normal_(0, 0.3);
}

TEST(TransformerBlockTest, APreNormBranchWithOneProjectionEqualsThePlainFormula) {
  torch::nn::Module block;
  const Attention attention(block, {"qkv", "", "", "proj", "norm", "ls.gamma"}, kVit);
  Randomize(block);
  const auto p = block.named_parameters();
  EXPECT_EQ(p.keys(),
            (std::vector<std::string>{"norm.weight", "norm.bias", "qkv.weight", "qkv.bias",
                                      "proj.weight", "proj.bias", "ls.gamma"}));
  const at::Tensor x = torch::randn({15, 8});
  const at::Tensor qkv = at::linear(at::layer_norm(x, {8}, p["norm.weight"], p["norm.bias"], 1e-12),
                                    p["qkv.weight"], p["qkv.bias"])
                             .view({3, 5, 3, 2, 4})
                             .permute({2, 0, 3, 1, 4});
  const at::Tensor context =
      at::scaled_dot_product_attention(qkv[0], qkv[1], qkv[2]).transpose(1, 2).reshape({15, 8});
  const at::Tensor expected =
      x + p["ls.gamma"] * at::linear(context, p["proj.weight"], p["proj.bias"]);
  const PackedLayout batch = PackedLayout::Uniform(3, 5, c10::kCPU);
  EXPECT_TRUE(attention(Hidden(x), batch, false).Sum().allclose(expected, 1e-5, 1e-6));
  EXPECT_TRUE(attention(Hidden(x), batch, false, batch.firsts)
                  .Sum()
                  .allclose(expected.index_select(0, batch.firsts), 1e-5, 1e-6));
}

TEST(TransformerBlockTest, DropPathSkipsWholeSequencesAndScalesTheRest) {
  torch::nn::Module block;
  const FeedForward feed_forward(block, {"fc1", "fc2", "norm"}, kVit);
  Randomize(block);
  const at::Tensor x = torch::randn({400 * 3, 8}, at::kFloat);
  const at::Tensor whole = (feed_forward(Hidden(x), false).Sum() - x).view({400, -1});
  const at::Tensor dropped = (feed_forward(Hidden(x), true, 400).Sum() - x).view({400, -1});
  const at::Tensor kept = dropped.ne(0).any(1, true);
  EXPECT_TRUE(dropped.allclose(2 * whole * kept, 1e-4, 1e-5));
  EXPECT_NEAR(kept.sum().item<double>(), 200, 40);
}

TEST(TransformerBlockTest, AttentionUnderDropPathKeepsEachSequenceToItself) {
  torch::nn::Module block;
  const Attention attention(block, {"qkv", "", "", "proj", "norm", "ls.gamma"}, kVit);
  Randomize(block);
  const at::Tensor x = torch::randn({40 * 3, 8});
  const auto branch = [&](bool training) {
    return (attention(Hidden(x), PackedLayout::Uniform(40, 3, c10::kCPU), training).Sum() - x)
        .view({40, -1});
  };
  const at::Tensor dropped = branch(true), kept = dropped.ne(0).any(1, true);
  EXPECT_TRUE(dropped.allclose(2 * branch(false) * kept, 1e-4, 1e-5));
  EXPECT_NEAR(kept.sum().item<double>(), 20, 12);
}

}  // namespace
}  // namespace lockstep
