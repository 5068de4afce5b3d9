#include "models/text/pooling_layer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/types.h>

#include <vector>

#include "models/io/json.h"
#include "models/text/families/families.h"
#include "models/text/parts/packed_batch.h"
#include "models/text/sentence_encoder.h"
#include "models/text/text_classifier.h"
#include "models/text/tokenizer/pair_template.h"
#include "models/weights/state_dict.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

TEST(PoolingLayerTest, TheHeadReadsTheNormalisedMeanOfTheTokens) {
  const Value config = RequireJson(R"({"model_type": "bert", "vocab_size": 9, "hidden_size": 8,
      "intermediate_size": 4, "num_hidden_layers": 2, "num_attention_heads": 2,
      "initializer_range": 0.5})");
  SentenceEncoder encoder(ReadTextConfig(config), {});
  encoder.Initialize();
  encoder.eval();
  ModelFolder folder{.config = config, .tensors = StateDict(encoder)};
  AddPoolingLayer(folder);
  TextClassifier model(ReadTextConfig(folder.config), 3);
  model.LoadPretrained(folder.tensors, {});
  model.eval();

  const std::vector<Token> shorter = {{1, 0}, {2, 1}}, longer = {{1, 0}, {5, 0}, {6, 0}, {7, 1}};
  const PackedBatch batch({shorter, longer}, model.config(), c10::kCPU);
  EXPECT_TRUE(Close(model.Features(batch), at::layer_norm(encoder.forward(batch), 8).tanh(), 0.05));

  Value counted = config;
  CountPoolingLayer(StateDict(encoder), counted);
  EXPECT_EQ(ToJson(counted), ToJson(config));
  CountPoolingLayer(StateDict(model), counted);
  EXPECT_EQ(ToJson(counted), ToJson(folder.config));
}

}  // namespace

}  // namespace lockstep
