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
  const at::Tensor sorted = ScoreInBatches(model, kSequences, Precision::kFloat32, 2);
  EXPECT_TRUE(sorted.allclose(model.forward(kSequences).to(at::kDouble), 0, 1e-6));
  model.parameters().back().detach().fill_(NAN);
  EXPECT_INPUT_ERROR(ScoreInBatches(model, kSequences, Precision::kFloat32, 2), "not finite");
}

}  // namespace
}  // namespace lockstep
