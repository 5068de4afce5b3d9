#include "trainers/audit/findings.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

#include <algorithm>

#include "testing/support/errors.h"
#include "trainers/targets/label_scheme.h"

namespace lockstep {
namespace {

TEST(FindingsTest, ACopyPointsToItsEarlierOriginal) {
  torch::manual_seed(0);
  const at::Tensor features = 10 + torch::randn({50, 32});
  features[20].copy_(features[3]);
  features[30].copy_(features[7] + 0.1 * torch::randn(32));
  std::vector<std::tuple<int64_t, int64_t, bool>> found;
  for (int64_t row = 0; const std::optional<Copy>& copy : FindCopies(features)) {
    if (copy) found.emplace_back(row, copy->original, copy->is_exact());
    ++row;
  }
  EXPECT_THAT(found, testing::ElementsAre(std::tuple(20, 3, true), std::tuple(30, 7, false)));
  EXPECT_TRUE(FindCopies(at::ones({2, 4}))[1].has_value());
}

TEST(FindingsTest, TheWrongLabelHasTheHighestLoss) {
  torch::manual_seed(0);
  const auto target = MakeTarget({TargetKind::kClasses, {"a", "b", "c"}});
  const at::Tensor features = at::eye(3).repeat({20, 1}) + 0.1 * torch::randn({60, 3});
  std::vector<ParsedLabel> labels;
  while (labels.size() < 60) labels.push_back({static_cast<double>(labels.size() % 3)});
  labels[31] = {2};
  const std::vector<Doubt> doubts = DoubtLabels(*target, features, labels, {});
  EXPECT_EQ(std::ranges::max_element(doubts, {}, &Doubt::loss) - doubts.begin(), 31);
  EXPECT_EQ(doubts[31].answer[0].AsString(), "b");
  EXPECT_INPUT_ERROR(DoubtLabels(*target, features, labels, std::vector<uint64_t>(60, 1)),
                     "fewer distinct rows or groups");
}

}  // namespace

}  // namespace lockstep
