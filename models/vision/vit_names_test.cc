#include "models/vision/vit_names.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "models/weights/state_dict.h"

namespace lockstep {
namespace {

TEST(VitNamesTest, TransformersNamesLeadBackToOurs) {
  const at::Tensor qkv = torch::arange(6);
  Value::Dict ours;
  for (const char* name :
       {"cls_token", "reg_token", "patch_embed.proj.weight", "blocks.10.norm1.bias",
        "blocks.10.attn.qkv.bias", "blocks.10.attn.proj.bias", "blocks.10.ls2.gamma",
        "blocks.10.mlp.fc2.bias", "norm.bias"}) {
    ours.emplace_back(name, Store(qkv));
  }
  for (const bool dinov2 : {false, true}) {
    Value::Dict state = TransformersVitTensors(ours, dinov2, /*swiglu=*/dinov2);
    EXPECT_TRUE(Restore(Value(state).At("encoder.layer.10.attention.attention.key.bias").AsTensor())
                    .equal(qkv.slice(0, 2, 4)));
    RenameVitTensors(state);
    ASSERT_EQ(state.size(), ours.size());
    for (size_t i = 0; i < ours.size(); ++i) {
      EXPECT_EQ(state[i].first.AsString(), ours[i].first.AsString());
      EXPECT_TRUE(Restore(state[i].second.AsTensor()).equal(qkv));
    }
  }
}

}  // namespace
}  // namespace lockstep
