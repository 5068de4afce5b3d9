#include "trainers/heads/linear_fit.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "testing/support/tensors.h"
#include "trainers/targets/label_scheme.h"

namespace lockstep {
namespace {

std::vector<ParsedLabel> LabelsOf(const at::Tensor& values) {
  std::vector<ParsedLabel> labels;
  for (int64_t row = 0; row < values.numel(); ++row) labels.push_back({values[row].item<double>()});
  return labels;
}

TEST(LinearFitTest, NumbersGetTheRidgeRegression) {
  torch::manual_seed(0);
  const at::Tensor features = 5 + 3 * torch::randn({200, 4}),
                   values = features.sum(1) + torch::randn(200);
  const auto target = MakeTarget({TargetKind::kRegression});
  const LinearModel model = LinearFit(*target, features, LabelsOf(values)).Fit(/*penalty=*/10);

  const at::Tensor centred = features - features.mean(0);
  const at::Tensor penalty = 10 * centred.square().sum(1).mean() * at::eye(4);
  const at::Tensor weight =
      at::linalg_solve(centred.t().mm(centred) + penalty, centred.t().mv(values));
  EXPECT_TRUE(Close(model.weight[0], weight, 1e-4));
  EXPECT_NEAR(model(features).mean().item<double>(), values.mean().item<double>(), 0.02);
}

TEST(LinearFitTest, ClassesGetTheLogitsThatMadeThem) {
  torch::manual_seed(0);
  const at::Tensor features = torch::randn({20'000, 3}), logits = features.mm(torch::randn({3, 3}));
  const auto target = MakeTarget({TargetKind::kClasses, {"a", "b", "c"}});
  const LinearFit fit(*target, features, LabelsOf(logits.softmax(1).multinomial(1)));
  EXPECT_TRUE(Close(fit.Fit(0.1)(features).softmax(1), logits.softmax(1), 0.05));
}

TEST(LinearFitTest, NoiseGetsAStrongerPenaltyThanSignal) {
  torch::manual_seed(0);
  const at::Tensor features = torch::randn({90, 20});
  const auto target = MakeTarget({TargetKind::kClasses, {"a", "b"}});
  const auto penalty = [&](const at::Tensor& values) {
    const std::vector<ParsedLabel> labels = LabelsOf(values.gt(0).to(at::kLong));
    return LinearFit(*target, features, labels).ChoosePenalty(FoldsOf(labels, 3));
  };
  EXPECT_GT(penalty(torch::randn(90)), 10 * penalty(features.select(1, 0)));
}

TEST(LinearFitTest, FoldsShareOutEachClassAndKeepGroupsWhole) {
  const std::vector<ParsedLabel> labels = {{0}, {1}, {0}, {1}};
  const std::vector<int64_t> folds = FoldsOf(labels, 2);
  EXPECT_NE(folds[0], folds[2]);
  EXPECT_NE(folds[1], folds[3]);
  EXPECT_EQ(FoldsOf(labels, 2, {5, 6, 5, 6}), (std::vector<int64_t>{0, 1, 0, 1}));
}

}  // namespace

}  // namespace lockstep
