#include "trainers/text/predict/batch_scorer.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "models/text/families/families.h"
#include "models/text/text_classifier.h"
#include "testing/support/errors.h"
#include "trainers/text/nli_demo.h"

namespace lockstep {
namespace {

const std::vector<Token> kTokens = {{2, 0}, {5, 0}, {6, 0}, {7, 0}, {8, 0}, {3, 0}};
const Sequences kSequences = {std::span(kTokens).first(2), kTokens, std::span(kTokens).first(3),
                              std::span(kTokens).last(2), std::span(kTokens).first(1)};

TEST(BatchScorerTest, BatchesAreSortedAndBounded) {
  using Batches = std::vector<std::vector<size_t>>;
  EXPECT_EQ(BatchesByLength(kSequences, 5, 9), (Batches{{1}, {2}, {0, 3}, {4}}));
  EXPECT_EQ(BatchesByLength(kSequences, 99, 3), (Batches{{1, 2, 0}, {3, 4}}));
}

TEST(BatchScorerTest, TheLogitsComeBackInOrder) {
  TextClassifier model(ReadTextConfig(DemoModel().config), 2);
  model.Initialize();
  model.eval();
  const at::Tensor sorted = ScoreInBatches(model, kSequences, EvalMode(), 2);
  EXPECT_TRUE(sorted.allclose(model.forward(kSequences).to(at::kDouble), 0, 1e-6));
  model.parameters().back().detach().fill_(NAN);
  EXPECT_INPUT_ERROR(ScoreInBatches(model, kSequences, EvalMode(), 2), "not finite");
}

// DeBERTa keeps a table for each length that it has seen.
TEST(BatchScorerTest, ThreadsThatShareAModelGiveItsLogits) {
  Value config = DemoModel().config;
  config.Set("model_type", "deberta-v2");
  config.Set("relative_attention", true);
  config.Set("pos_att_type", "p2c|c2p");
  config.Set("pooler_hidden_size", 64);
  TextClassifier model(ReadTextConfig(config), 2);
  model.Initialize();
  model.eval();
  const std::vector<Token> tokens(60, Token{5, 0});
  Sequences sequences;
  for (size_t i = 0; i < 2 * tokens.size(); ++i)
    sequences.push_back(std::span(tokens).first(1 + i / 2));
  const at::Tensor alone = ScoreInBatches(model, sequences, EvalMode(), 1);
  EXPECT_TRUE(alone.allclose(model.forward(sequences).to(at::kDouble), 0, 1e-6));
}

}  // namespace
}  // namespace lockstep
