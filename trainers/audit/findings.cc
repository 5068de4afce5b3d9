#include "trainers/audit/findings.h"

#include <algorithm>

#include "distributed/base/input_error.h"
#include "distributed/base/progress_bar.h"
#include "trainers/heads/linear_fit.h"

namespace lockstep {

std::vector<std::optional<Copy>> FindCopies(const at::Tensor& features) {
  constexpr int64_t kSimilaritiesAtOnce = 1 << 24;
  // The last column keeps the direction of rows that equal the mean, as when all are the same.
  const int64_t rows = features.size(0);
  const at::Tensor centred =
      at::cat({features - features.mean(0), 1e-3 * features.norm(2, {1}, /*keepdim=*/true)}, 1);
  const at::Tensor unit = centred / centred.norm(2, {1}, /*keepdim=*/true).clamp_min(1e-12);

  std::vector<std::optional<Copy>> copies(rows);
  ProgressBar bar("finding copies", rows);
  const int64_t block = std::max<int64_t>(1, kSimilaritiesAtOnce / rows);
  for (int64_t first = 0; first < rows; first += block) {
    const int64_t end = std::min(rows, first + block);
    const auto [best, originals] =
        unit.slice(0, first, end).mm(unit.slice(0, 0, end).t()).tril_(first - 1).max(1);
    for (int64_t row = first; row < end; ++row) {
      const double similarity = best.const_data_ptr<float>()[row - first];
      if (similarity >= kLeastSimilarity)
        copies[row] = {originals.const_data_ptr<int64_t>()[row - first], similarity};
    }
    bar.Advance(end - first);
  }
  return copies;
}

std::vector<Doubt> DoubtLabels(Target& target, const at::Tensor& features,
                               const std::vector<ParsedLabel>& labels,
                               const std::vector<uint64_t>& groups) {
  constexpr int kFolds = 5;
  const int64_t outputs = std::ssize(target.Outputs());
  const FitLimit limit(std::ssize(labels), features.size(1), outputs, /*effort=*/10);
  const std::vector<int64_t> folds = FoldsOf(labels, kFolds, groups);
  if (std::ranges::max(folds) < kFolds - 1)
    throw InputError("labels are checked in ", kFolds,
                     " folds, and the data has fewer distinct rows or groups than that; add rows");
  if (!limit.leaves_enough)
    throw InputError(outputs,
                     " classes are too many to check at once; audit some of them at a time");
  target.Fit(std::ssize(labels), [&](int64_t row) { return labels[row]; });

  std::vector<Doubt> doubts(labels.size());
  std::optional<double> penalty;
  ProgressBar bar("checking labels", kFolds);
  for (int64_t fold = 0; fold < kFolds; ++fold, bar.Advance()) {
    std::vector<int64_t> held, rest, fitted, fitted_folds;
    for (int64_t row = 0; row < std::ssize(labels); ++row)
      (folds[row] == fold ? held : rest).push_back(row);
    std::vector<ParsedLabel> fitted_labels;
    for (const int64_t i : SomeRows(std::ssize(rest), limit.most_rows)) {
      fitted.push_back(rest[i]);
      fitted_folds.push_back(folds[rest[i]]);
      fitted_labels.push_back(labels[rest[i]]);
    }

    const LinearFit fit(target, features.index_select(0, at::tensor(fitted)), fitted_labels);
    if (!penalty) penalty = fit.ChoosePenalty(fitted_folds);
    const LinearModel model = fit.Fit(*penalty);
    for (const int64_t row : held) {
      const at::Tensor own = model(features[row]).to(at::kDouble).unsqueeze(0);
      const at::Tensor scaled = target.scale().Apply(own);
      doubts[row] = {
          target.Losses(own, target.Stack({labels[row]}), /*smoothing=*/0).item<double>(),
          target.Decide({scaled.const_data_ptr<double>(), static_cast<size_t>(outputs)}).cells};
    }
  }
  return doubts;
}

}  // namespace lockstep
