#include "models/text/parts/text_layers.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "testing/support/tensors.h"

namespace lockstep {
namespace {

TEST(TransformerLayerTest, EqualsAPostNormBlockOfAtenOperators) {
  const TextConfig config{.attention = {"query", "key", "value", "output", "norm1"},
                          .feed_forward = {"expand", "contract", "norm2"},
                          .hidden_size = 8,
                          .encoder = {.heads = 2, .intermediate_size = 6}};
  torch::nn::Module model;
  const TransformerLayer layer(model, "layer.", config);
  for (const at::Tensor& parameter : model.parameters()) parameter.detach().normal_(0, 0.5);
  const auto get = [&](const std::string& name) {
    return model.named_parameters()["layer." + name];
  };
  const auto dense = [&](const std::string& name, const at::Tensor& x) {
    return at::linear(x, get(name + ".weight"), get(name + ".bias"));
  };
  const auto norm = [&](const std::string& name, const at::Tensor& x) {
    return at::layer_norm(x, {8}, get(name + ".weight"), get(name + ".bias"), config.norm_epsilon);
  };
  const auto block = [&](const at::Tensor& x) {
    const auto heads = [&](const char* name) {
      return dense(name, x).view({-1, 2, 4}).transpose(0, 1);
    };
    const at::Tensor context =
        at::scaled_dot_product_attention(heads("query"), heads("key"), heads("value"));
    const at::Tensor y = norm("norm1", x + dense("output", context.transpose(0, 1).flatten(1)));
    return norm("norm2", y + dense("contract", at::gelu(dense("expand", y))));
  };

  const std::vector<Token> two(2), three(3);
  const PackedBatch batch({two, three}, config, c10::kCPU);
  const at::Tensor x = at::randn({5, 8});
  const at::Tensor expected = at::cat({block(x.slice(0, 0, 2)), block(x.slice(0, 2))});
  EXPECT_TRUE(Close(layer(Hidden(x), batch, {}, {}).Sum(), expected, 1e-4));
  EXPECT_TRUE(Close(layer(Hidden(x), batch, {}, batch.firsts).Sum(),
                    expected.index_select(0, batch.firsts), 1e-4));
}

}  // namespace
}  // namespace lockstep
