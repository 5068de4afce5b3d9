// A regressor's correlations with the labels, and its largest errors.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_format.h"
#include "trainers/text/text_score.h"

namespace lockstep {
namespace {

using Numbers = std::vector<double>;

constexpr size_t kErrorsShown = 10;

// Returns NaN if either is constant.
double Pearson(const Numbers& x, const Numbers& y) {
  const auto is_constant = [](const Numbers& all) {
    return std::ranges::adjacent_find(all, std::not_equal_to()) == all.end();
  };
  if (is_constant(x) || is_constant(y)) return NAN;
  const double mean_x = std::reduce(x.begin(), x.end()) / std::ssize(x),
               mean_y = std::reduce(y.begin(), y.end()) / std::ssize(y);
  double xy = 0, xx = 0, yy = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    xy += (x[i] - mean_x) * (y[i] - mean_y);
    xx += (x[i] - mean_x) * (x[i] - mean_x);
    yy += (y[i] - mean_y) * (y[i] - mean_y);
  }
  return xy / std::sqrt(xx * yy);
}

// Equal values share the mean of their ranks.
Numbers Ranks(Numbers values) {
  Numbers sorted = values;
  std::ranges::sort(sorted);
  for (double& value : values) {
    const auto ties = std::ranges::equal_range(sorted, value);
    value =
        static_cast<double>(ties.begin() - sorted.begin()) + static_cast<double>(ties.size()) / 2;
  }
  return values;
}

class RegressionScore final : public TextScore {
 public:
  explicit RegressionScore(SetOutputs given) : TextScore(std::move(given)) {
    Numbers gold, predicted;
    for (size_t row = 0; row < outputs().set.rows.size(); ++row) {
      if (!outputs().set.rows[row].has_label()) continue;
      labelled_.push_back(row);
      gold.push_back(outputs().set.rows[row].target);
      predicted.push_back(outputs().logits[row]);
      mean_squared_error_ += Error(row) * Error(row) / count();
    }
    if (!std::isfinite(mean_squared_error_)) return;
    pearson_ = Pearson(gold, predicted);
    spearman_ = Pearson(Ranks(gold), Ranks(predicted));
  }

  double value() const override { return std::isnan(pearson_) ? 0 : pearson_; }

 private:
  double Error(size_t row) const {
    return std::abs(outputs().logits[row] - outputs().set.rows[row].target);
  }

  std::string Describe() const override {
    return absl::StrFormat(" Pearson: %.4f Spearman: %.4f MSE: %.4g (%d rows)", pearson_, spearman_,
                           mean_squared_error_, count());
  }

  Value::Dict Metrics() const override {
    return {{"pearson", pearson_},
            {"spearman", spearman_},
            {"mse", count() > 0 ? mean_squared_error_ : NAN}};
  }

  Html Show() const override {
    Html html = Html::Element("h2", name() + Describe());
    if (!std::isfinite(mean_squared_error_)) return html;
    std::vector<size_t> worst = labelled_;
    std::ranges::stable_sort(worst, std::greater(), [&](size_t row) { return Error(row); });
    worst.resize(std::min(kErrorsShown, worst.size()));
    return html + Html::Element("h3", "The largest errors") +
           TableOfRows(worst, {"gold", "predicted"}, [&](size_t row) {
             return std::vector{absl::StrFormat("%.4g", outputs().set.rows[row].target),
                                absl::StrFormat("%.4g", outputs().logits[row])};
           });
  }

  Value PredictedLabel(size_t row) const override { return outputs().logits[row]; }

  Value::Dict Results() const override {
    Value::Dict results = Metrics();
    results.emplace_back("total_count", count());
    return results;
  }

  std::vector<size_t> labelled_;
  double mean_squared_error_ = 0;
  double pearson_ = NAN;
  double spearman_ = NAN;
};

}  // namespace

std::shared_ptr<const TextScore> ScoreRegression(SetOutputs outputs) {
  return std::make_shared<RegressionScore>(std::move(outputs));
}

}  // namespace lockstep
