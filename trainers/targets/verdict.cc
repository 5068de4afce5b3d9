#include "trainers/targets/verdict.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "distributed/base/printable.h"
#include "trainers/data/tables/table_reader.h"

namespace lockstep {
namespace {

constexpr double kZ = 1.96;  // So many standard errors hold 95% of a normal distribution.

// The 95% confidence interval of a score.
struct Interval {
  double low = 0;
  double high = 0;
};

// Returns Wilson's interval for a share that was measured on `count` trials.
Interval IntervalOfShare(double share, double count) {
  const double weight = kZ * kZ / count;
  const double centre = (share + weight / 2) / (1 + weight);
  const double reach = std::sqrt(weight * share * (1 - share) + weight * weight / 4) / (1 + weight);
  return {std::max(0.0, centre - reach), std::min(1.0, centre + reach)};
}

// The scores are shares from 0 to 1.
std::string CompareWithBaseline(const std::string& measure, double score, Interval interval,
                                const std::string& baseline, double baseline_score) {
  return absl::StrFormat(
      "%s is %.1f%% (95%% interval: %.1f to %.1f), and %s gives %.1f%%%s", measure, 100 * score,
      100 * interval.low, 100 * interval.high, baseline, 100 * baseline_score,
      interval.low > baseline_score ? ""
                                    : ", so the model is not shown to be better by this measure");
}

void NoteNeverPredicted(const ClassCounts& counts, std::vector<std::string>& verdict) {
  std::vector<std::string> names;
  for (size_t i = 0; i < counts.names().size(); ++i) {
    if (counts[i].labelled > 0 && counts[i].predicted == 0) names.push_back(counts.names()[i]);
  }
  if (names.empty()) return;
  verdict.push_back(absl::StrCat("the model never predicts ", names.size(),
                                 " of the classes: ", ColumnList(names)));
}

}  // namespace

// Where some classes are rare, accuracy says little of them, so the balanced accuracy follows it.
std::vector<std::string> VerdictOfOneClassARow(const ClassCounts& counts) {
  const std::vector<size_t> classes = counts.ByRows();
  if (classes.empty()) return {};
  const auto rows = static_cast<double>(counts.Total().labelled);
  const double accuracy = counts.Total().recall() / 100;
  const int64_t most = counts[classes.front()].labelled;
  const std::string baseline = "always answering " + Excerpt(counts.names()[classes.front()]);
  std::vector<std::string> verdict = {CompareWithBaseline(
      "accuracy", accuracy, IntervalOfShare(accuracy, rows), baseline, most / rows)};

  if (most >= 2 * counts[classes.back()].labelled) {
    // A mean of recalls is as certain as a share of this many rows.
    double variance = 0;
    for (const size_t i : classes) variance += 1.0 / counts[i].labelled;
    const double effective_rows = std::pow(classes.size(), 2) / variance;
    const double balanced = counts.BalancedAccuracy() / 100;
    verdict.push_back(CompareWithBaseline("balanced accuracy", balanced,
                                          IntervalOfShare(balanced, effective_rows), baseline,
                                          1.0 / classes.size()));
  }
  NoteNeverPredicted(counts, verdict);
  return verdict;
}

std::vector<std::string> VerdictOfSeveralLabels(const ClassCounts& counts, int64_t rows) {
  const ClassCounts::Counts total = counts.Total();
  if (total.labelled == 0) return {};

  // The best constant answer lists the commonest classes, up to some number of them.
  ClassCounts::Counts constant{.labelled = total.labelled};
  double baseline = 0;
  for (const size_t i : counts.ByRows()) {
    constant.predicted += rows;
    constant.right += counts[i].labelled;
    baseline = std::max(baseline, constant.f1() / 100);
  }

  // F1 rises with the share of right ones among the classes that are labelled or predicted.
  const auto cases = static_cast<double>(total.labelled + total.predicted - total.right);
  const auto [low, high] = IntervalOfShare(static_cast<double>(total.right) / cases, cases);
  std::vector<std::string> verdict = {CompareWithBaseline(
      "micro F1", total.f1() / 100, {2 * low / (1 + low), 2 * high / (1 + high)},
      "always answering the commonest classes", baseline)};
  NoteNeverPredicted(counts, verdict);
  return verdict;
}

// The interval is Fisher's.
std::vector<std::string> VerdictOfNumbers(int64_t rows, double pearson, double mae,
                                          double median_mae) {
  const std::string errors =
      absl::StrFormat("the mean absolute error is %.4g, and always answering the median gives %.4g",
                      mae, median_mae);
  if (rows <= 3 || std::isnan(pearson)) return {errors};
  const double centre = std::atanh(std::clamp(pearson, -1.0, 1.0)),
               reach = kZ / std::sqrt(rows - 3);
  return {absl::StrFormat("Pearson's correlation is %.3f (95%% interval: %.3f to %.3f); %s",
                          pearson, std::tanh(centre - reach), std::tanh(centre + reach), errors)};
}

}  // namespace lockstep
