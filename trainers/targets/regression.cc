// Each row has a number. The loss is the squared error, on labels that are standardised.

#include "absl/strings/str_format.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "trainers/run/report/outcome.h"
#include "trainers/targets/correlation.h"
#include "trainers/targets/target.h"
#include "trainers/targets/verdict.h"

namespace lockstep {
namespace {

class Regression final : public Target {
 public:
  using Target::Target;

  std::vector<std::string> Outputs() const override { return {"score"}; }

  ParsedLabel Parse(double number, const std::vector<std::string>& texts) const override {
    if (texts.empty()) return {number};
    const std::string& text = texts[static_cast<size_t>(number)];
    if (const std::optional<double> value = NumberIn(text)) return {*value};
    throw InputError("the label ", Excerpt(text), "; ", kRegressionAdvice);
  }

  at::Tensor Stack(const std::vector<ParsedLabel>& labels) const override {
    std::vector<double> values;
    for (const ParsedLabel& label : labels) values.push_back(label.empty() ? 0 : label[0]);
    return at::tensor(values, at::kDouble);
  }

  void Fit(int64_t rows, const std::function<ParsedLabel(int64_t)>& label_of) override {
    double mean = 0, squares = 0;
    for (int64_t row = 0; row < rows; ++row) {  // This is Welford's algorithm.
      const double value = label_of(row)[0], difference = value - mean;
      mean += difference / (row + 1.0);
      squares += difference * (value - mean);
    }
    if (squares == 0)
      throw InputError("every training label is ", mean, ", so check --label_column");
    scale_ = {mean, std::sqrt(squares / rows)};
  }

  std::optional<LossRange> RangeOfLoss(double /*smoothing*/) const override {
    return LossRange{1, 0};
  }

  at::Tensor Losses(const at::Tensor& outputs, const at::Tensor& labels,
                    double /*smoothing*/) const override {
    const at::Tensor standardised = (labels - scale_.mean) / scale_.deviation;
    return (outputs.squeeze(1) - standardised.to(outputs.dtype())).square();
  }

  double MostCurvature() const override { return 2; }

  at::Tensor Records(const at::Tensor& outputs, const at::Tensor& labels) const override {
    return at::stack({labels, (scheme_.has_sigmoid ? outputs.sigmoid() : outputs).squeeze(1)}, 1);
  }

  Scores Score(const at::Tensor& records) const override {
    const at::Tensor gold = records.select(1, 0).contiguous();
    const at::Tensor predicted = records.select(1, 1).contiguous();
    const at::Tensor errors = (predicted - gold).abs();
    const auto mse = errors.square().mean().item<double>(), mae = errors.mean().item<double>();
    const double pearson = Pearson(gold, predicted);
    const double spearman = std::isfinite(mse) ? Spearman(gold, predicted) : NAN;
    const Value::Dict metrics = {
        {"pearson", pearson}, {"spearman", spearman}, {"mse", mse}, {"mae", mae}};
    Scores scores{
        .count = gold.numel(),
        .value = std::isnan(pearson) ? 0 : pearson,
        .summary = absl::StrFormat("Pearson: %.4f Spearman: %.4f MSE: %.4g MAE: %.4g (%d rows)",
                                   pearson, spearman, mse, mae, gold.numel()),
        .metrics = metrics,
        .results = metrics,
        .mistakes_heading = "The largest errors"};
    if (scores.count > 0)
      scores.verdict = VerdictOfNumbers(scores.count, pearson, mae,
                                        (gold - gold.median()).abs().mean().item<double>());
    if (const auto variance = (gold - gold.mean()).square().mean().item<double>(); mse > variance) {
      scores.details = absl::StrFormat(
          "\n  the labels' mean would be a better answer, with an MSE of %.4g", variance);
    }
    for (const int64_t row : WorstRows(errors)) {
      scores.mistakes.push_back({row, absl::StrCat(gold[row].item<double>()),
                                 absl::StrCat(predicted[row].item<double>())});
    }
    return scores;
  }

  std::vector<std::string> Columns() const override { return {"prediction"}; }

  // Labels such as years or times vary in their last digits, so all of float32's are kept.
  Answer Decide(std::span<const double> outputs) const override {
    if (scheme_.has_sigmoid) return {Value::List(1, Rounded(Sigmoid(outputs[0])))};
    return {Value::List(1, Rounded(outputs[0], /*digits=*/8))};
  }

  Value PredictedLabel(std::span<const double> outputs) const override { return outputs[0]; }
};

}  // namespace

std::shared_ptr<Target> MakeRegression(const LabelScheme& scheme) {
  return std::make_shared<Regression>(scheme);
}

}  // namespace lockstep
