#include "models/text/families/families.h"

#include <gtest/gtest.h>

#include "models/io/json.h"
#include "testing/support/errors.h"

namespace lockstep {
namespace {

TextConfig Config(const std::string& fields) {
  return ReadTextConfig(ParseJson("{" + fields + R"(, "vocab_size": 9, "hidden_size": 8,
      "intermediate_size": 4, "num_hidden_layers": 1, "num_attention_heads": 2,
      "max_position_embeddings": 514, "classifier_dropout": null})")
                            .value());
}

TEST(FamiliesTest, RobertaLosesTwoPositions) {
  EXPECT_EQ(Config(R"("model_type": "bert")").max_tokens(), 514);
  EXPECT_EQ(Config(R"("model_type": "roberta")").max_tokens(), 512);
}

TEST(FamiliesTest, TheHeadFallsBackOnTheHiddenDropout) {
  const TextConfig config = Config(R"("model_type": "electra", "hidden_dropout_prob": 0.3)");
  EXPECT_EQ(config.before_pooler_dropout, 0.3);
  EXPECT_EQ(config.attention_dropout, 0.1);
}

TEST(FamiliesTest, AnOverrideReachesEachDropoutThatTheFamilyHas) {
  TextConfig config = Config(R"("model_type": "albert")");
  EXPECT_EQ(config.attention_output_dropout, 0);
  config.SetDropout(0.3);
  EXPECT_EQ(config.attention_output_dropout, 0.3);
  EXPECT_EQ(config.output_dropout, std::nullopt);
}

TEST(FamiliesTest, ABaselineGivesThePoolerItsOwnFeatureSize) {
  const std::string sizes = R"(, "embedding_size": 5, "lstm_size": 3)";
  EXPECT_EQ(Config(R"("model_type": "bag-of-words")" + sizes).feature_size, 5);
  EXPECT_EQ(Config(R"("model_type": "lstm-resencoder")" + sizes).feature_size, 6);
  EXPECT_TRUE(Config(R"("model_type": "lstm-resencoder")" + sizes).is_baseline());
  EXPECT_FALSE(Config(R"("model_type": "xlm-roberta")").is_baseline());
}

TEST(FamiliesTest, NamesWhatIsNotSupported) {
  EXPECT_INPUT_ERROR(Config(R"("model_type": "gpt2")"), "gpt2 is none of");
  EXPECT_INPUT_ERROR(Config(R"("model_type": "bert", "position_embedding_type": "relative_key")"),
                     "relative_key");
  EXPECT_INPUT_ERROR(Config(R"("model_type": "bert", "hidden_act": "mish")"), "mish");
}

TEST(FamiliesTest, NamesTheSettingsOfDebertaAndModernBertThatAreNotComputed) {
  EXPECT_INPUT_ERROR(Config(R"("model_type": "deberta-v2", "pos_att_type": "p2c|c2p")"),
                     "relative_attention");
  EXPECT_INPUT_ERROR(Config(R"("model_type": "deberta-v2", "attention_head_size": 3)"),
                     "attention_head_size");
  EXPECT_INPUT_ERROR(Config(R"("model_type": "modernbert", "rope_scaling": {"rope_type": "yarn"})"),
                     "yarn");
  EXPECT_INPUT_ERROR(Config(R"("model_type": "modernbert", "layer_types": [])"), "layer_types");
  EXPECT_INPUT_ERROR(Config(R"("model_type": "modernbert", "classifier_pooling": "max")"), "max");
}

}  // namespace
}  // namespace lockstep
