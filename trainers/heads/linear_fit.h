#ifndef LOCKSTEP_TRAINERS_HEADS_LINEAR_FIT_H_
#define LOCKSTEP_TRAINERS_HEADS_LINEAR_FIT_H_

#include <ATen/ATen.h>

#include <cstdint>
#include <vector>

#include "trainers/targets/target.h"

// Fits a linear model to frozen features.

namespace lockstep {

struct LinearModel {
  at::Tensor operator()(const at::Tensor& features) const {
    return at::linear(features, weight, bias);
  }

  at::Tensor weight;
  at::Tensor bias;
};

// Limits the rows of a fit, so that it takes seconds times `effort`.
struct FitLimit {
  FitLimit(int64_t rows, int64_t feature_size, int64_t outputs, int64_t effort = 1);

  int64_t most_rows;
  bool leaves_enough;  // It is false if there would be too few rows for each output.
};

// Returns the numbers of `most` of `count` rows, or of all, in order. They are the same every time.
std::vector<int64_t> SomeRows(int64_t count, int64_t most);

// Returns those of a validation set's rows whose outputs fit a temperature, and fit in memory.
inline std::vector<int64_t> RowsToCalibrateOn(const Target& target, int64_t count) {
  return SomeRows(count, kOutputsAtOnce / std::ssize(target.Outputs()));
}

// Returns each row's fold. Each class is spread evenly over the folds. If `groups` are given, the
// rows that have the same one share a fold.
std::vector<int64_t> FoldsOf(const std::vector<ParsedLabel>& labels, int folds,
                             const std::vector<uint64_t>& groups = {});

// Minimises the target's loss with an L2 penalty, on the CPU. For classes that is a regularised
// logistic regression, and for numbers a ridge regression.
class LinearFit {
 public:
  // `features` is float32 [rows, feature_size]. The target must have been Fit, and outlive this.
  LinearFit(const Target& target, const at::Tensor& features,
            const std::vector<ParsedLabel>& labels);

  // Returns the penalty that gives the least loss on rows that are held out.
  double ChoosePenalty(const std::vector<int64_t>& folds) const;
  LinearModel Fit(double penalty) const;

 private:
  const Target& target_;
  at::Tensor mean_;
  double norm_;
  at::Tensor inputs_;  // These are the features, centred and scaled, with a column for the bias.
  at::Tensor labels_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_HEADS_LINEAR_FIT_H_
