#include "trainers/retrieval/nearest.h"

#include <torch/types.h>

#include "absl/strings/str_format.h"
#include "gtest/gtest.h"
#include "models/text/sentence_steps.h"

namespace lockstep {
namespace {

TEST(NearestTest, EachSimilarityRanksAcrossCallsAndTakesADocumentsBestRow) {
  const auto hits_by = [](Similarity similarity) {
    Nearest nearest(at::tensor({1.0F, 0.0F}).view({1, 2}), 2, similarity);
    nearest.Add(at::tensor({-9.0F, 0.0F, 3.0F, 0.0F, 1.0F, 1.5F}).view({3, 2}), {4, 4, 6});
    nearest.Add(at::tensor({4.0F, 4.0F, 0.0F, 1.0F}).view({2, 2}), {7, 9});
    const std::vector<Hit> hits = nearest.Hits().at(0);
    return absl::StrFormat("%d %.2f %d %.2f", hits.at(0).document, hits.at(0).score,
                           hits.at(1).document, hits.at(1).score);
  };
  EXPECT_EQ(hits_by(Similarity::kCosine), "4 1.00 7 0.71");
  EXPECT_EQ(hits_by(Similarity::kDot), "7 4.00 4 3.00");
  EXPECT_EQ(hits_by(Similarity::kEuclidean), "9 -1.41 6 -1.50");
  EXPECT_TRUE(hits_by(Similarity::kManhattan).starts_with("6 -1.50"));
}

}  // namespace
}  // namespace lockstep
