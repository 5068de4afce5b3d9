#include "trainers/heads/linear_fit.h"

#include <torch/autograd.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "distributed/base/activity.h"
#include "trainers/data/keyed_random.h"

namespace lockstep {
namespace {

// Inputs have a length of about 1, so these are about 2 / C in scikit-learn's logistic regression.
constexpr double kPenalties[] = {10, 2, 0.4, 0.08, 0.016, 0.0032};
constexpr float kBiasInput = 10;  // It is large, so that the penalty on the biases is slight.
constexpr int kStepsForEachPenalty = 40;
constexpr int kFinalSteps = 150;

// Runs Nesterov's accelerated gradient, preconditioned by a bound on the Hessian (Böhning, 1992).
// It has a fixed number of steps and no line search, so that rounding in the features stays small
// in the result, and every number of ranks starts from the same classifier.
class Solver {
 public:
  Solver(const Target& target, at::Tensor inputs, at::Tensor labels)
      : target_(target),
        inputs_(std::move(inputs)),
        labels_(std::move(labels)),
        gram_(inputs_.t().to(at::kDouble).mm(inputs_.to(at::kDouble))),
        weights_(at::zeros({inputs_.size(1), std::ssize(target.Outputs())})) {}

  // Goes on from the last result. Returns [inputs, outputs].
  const at::Tensor& Solve(double penalty, int steps) {
    const at::Tensor bound = gram_ + penalty * at::eye(gram_.size(0), at::kDouble);
    const at::Tensor preconditioner =
        at::cholesky_inverse(at::linalg_cholesky(bound)).to(at::kFloat);
    at::Tensor previous = weights_;
    for (int step = 0; step < steps; ++step) {
      NoteProgress();
      const at::Tensor ahead = weights_ + (weights_ - previous) * (step / (step + 3.0));
      previous =
          std::exchange(weights_, ahead - preconditioner.mm(Gradient(ahead) + penalty * ahead));
    }
    return weights_;
  }

 private:
  at::Tensor Gradient(const at::Tensor& weights) const {
    const at::AutoGradMode with_gradients(true);
    const at::Tensor outputs = inputs_.mm(weights).requires_grad_();
    const at::Tensor loss =
        target_.Losses(outputs, labels_, /*smoothing=*/0).sum() / target_.MostCurvature();
    return inputs_.t().mm(torch::autograd::grad({loss}, {outputs})[0]);
  }

  const Target& target_;
  at::Tensor inputs_;
  at::Tensor labels_;
  at::Tensor gram_;
  at::Tensor weights_;
};

}  // namespace

FitLimit::FitLimit(int64_t rows, int64_t feature_size, int64_t outputs, int64_t effort) {
  constexpr int64_t kMostRows = 20'000, kMostProducts = 1'000'000'000, kFewestRowsAnOutput = 4;
  most_rows = effort * std::min({kMostRows, kMostProducts / feature_size / outputs,
                                 2 * kOutputsAtOnce / outputs});
  leaves_enough = most_rows >= std::min(rows, kFewestRowsAnOutput * outputs);
}

std::vector<int64_t> SomeRows(int64_t count, int64_t most) {
  std::vector<int64_t> rows = KeyedRandom(RandomUse::kSplit, {count}).Permutation(count);
  rows.resize(std::min(count, most));
  std::ranges::sort(rows);
  return rows;
}

std::vector<int64_t> FoldsOf(const std::vector<ParsedLabel>& labels, int folds,
                             const std::vector<uint64_t>& groups) {
  std::vector<int64_t> order =
      KeyedRandom(RandomUse::kSplit, {folds}).Permutation(std::ssize(labels));
  std::ranges::stable_sort(order, {},
                           [&](int64_t row) -> const ParsedLabel& { return labels[row]; });
  std::unordered_map<uint64_t, int64_t> fold_of_group;
  std::vector<int64_t> result(labels.size());
  for (const int64_t row : order) {
    const int64_t next = std::ssize(fold_of_group) % folds;
    result[row] = fold_of_group.emplace(groups.empty() ? row : groups[row], next).first->second;
  }
  return result;
}

LinearFit::LinearFit(const Target& target, const at::Tensor& features,
                     const std::vector<ParsedLabel>& labels)
    : target_(target), mean_(features.mean(0)), labels_(target.Stack(labels)) {
  // Features that hardly differ are not blown up, as the weights would then magnify any noise.
  constexpr double kLeastSpread = 0.1;
  const at::Tensor centred = features - mean_;
  norm_ = std::max({centred.norm().item<double>() / std::sqrt(features.size(0)),
                    kLeastSpread * mean_.norm().item<double>(), 1e-12});
  inputs_ = at::cat({centred / norm_, at::full({features.size(0), 1}, kBiasInput)}, 1);
}

// Further folds are held out only until enough rows have been.
double LinearFit::ChoosePenalty(const std::vector<int64_t>& folds) const {
  constexpr int64_t kEnoughRows = 500;
  std::vector<double> losses(std::size(kPenalties));
  for (int64_t fold = 0, rows = 0; fold <= std::ranges::max(folds) && rows < kEnoughRows; ++fold) {
    const at::Tensor held = at::tensor(folds).eq(fold);
    if (!held.any().item<bool>()) continue;
    rows += std::ranges::count(folds, fold);
    Solver solver(target_, inputs_.index({~held}), labels_.index({~held}));
    const at::Tensor inputs = inputs_.index({held}), labels = labels_.index({held});
    for (size_t i = 0; i < losses.size(); ++i) {
      const at::Tensor outputs = inputs.mm(solver.Solve(kPenalties[i], kStepsForEachPenalty));
      losses[i] += target_.Losses(outputs, labels, /*smoothing=*/0).sum().item<double>();
    }
  }
  return kPenalties[std::ranges::min_element(losses) - losses.begin()];
}

LinearModel LinearFit::Fit(double penalty) const {
  const at::Tensor weights = Solver(target_, inputs_, labels_).Solve(penalty, kFinalSteps);
  const at::Tensor weight = (weights.slice(0, 0, -1).t() / norm_).contiguous();
  return {weight, weights[-1] * kBiasInput - weight.mv(mean_)};
}

}  // namespace lockstep
