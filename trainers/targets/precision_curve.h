#ifndef LOCKSTEP_TRAINERS_TARGETS_PRECISION_CURVE_H_
#define LOCKSTEP_TRAINERS_TARGETS_PRECISION_CURVE_H_

#include <ATen/ATen.h>

namespace lockstep {

// What is predicted at each distinct probability, from the highest down.
struct PrecisionCurve {
  // Takes two vectors, of which `truth` has 0 and 1. A negative probability is never predicted.
  PrecisionCurve(const at::Tensor& probabilities, const at::Tensor& truth) {
    const at::Tensor ranked = probabilities.nan_to_num().ge(0);
    const auto [sorted, order] =
        probabilities.nan_to_num().masked_select(ranked).sort(0, /*descending=*/true);
    const auto [distinct, unused, counts] =
        at::unique_consecutive(sorted, /*return_inverse=*/false, /*return_counts=*/true);
    cuts = distinct;
    predicted = counts.cumsum(0);
    right =
        truth.masked_select(ranked).index_select(0, order).cumsum(0).index_select(0, predicted - 1);
    labelled = truth.sum().item<double>();
  }

  // It is 0 if no row has the class, as in scikit-learn.
  double AveragePrecision() const {
    if (labelled == 0) return 0;
    const at::Tensor gains = at::diff(right, 1, 0, right.new_zeros({1}));
    return (gains * right / predicted).sum().item<double>() / labelled;
  }

  // Returns the threshold with the highest F1, half-way between two probabilities.
  double BestThreshold() const {
    if (labelled == 0 || cuts.numel() == 0) return 0.5;
    const auto best = (right / (predicted + labelled)).argmax().item<int64_t>();
    const double below = best + 1 < cuts.numel() ? cuts[best + 1].item<double>() : 0;
    return (cuts[best].item<double>() + below) / 2;
  }

  at::Tensor cuts, predicted, right;
  double labelled;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TARGETS_PRECISION_CURVE_H_
