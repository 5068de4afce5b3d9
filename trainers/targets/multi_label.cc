// Each row has any number of the user's classes. The loss is the sigmoid cross-entropy.

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "trainers/data/tables/table_reader.h"
#include "trainers/targets/class_counts.h"
#include "trainers/targets/class_list.h"
#include "trainers/targets/target.h"

namespace lockstep {
namespace {

// A class gets a threshold of its own if so many validation rows have it. Fewer would be
// overfitted.
constexpr int64_t kRowsForOwnThreshold = 30;

// What is predicted at each distinct probability, from the highest down.
struct Curve {
  // Takes two vectors, of which `truth` has 0 and 1.
  Curve(const at::Tensor& probabilities, const at::Tensor& truth) {
    const auto [sorted, order] = probabilities.nan_to_num().sort(0, /*descending=*/true);
    const auto [distinct, unused, counts] =
        at::unique_consecutive(sorted, /*return_inverse=*/false, /*return_counts=*/true);
    cuts = distinct;
    predicted = counts.cumsum(0);
    right = truth.index_select(0, order).cumsum(0).index_select(0, predicted - 1);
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
    if (labelled == 0) return 0.5;
    const auto best = (right / (predicted + labelled)).argmax().item<int64_t>();
    const double below = best + 1 < cuts.numel() ? cuts[best + 1].item<double>() : 0;
    return (cuts[best].item<double>() + below) / 2;
  }

  at::Tensor cuts, predicted, right;
  double labelled;
};

// A record holds each class's 0 or 1, and then each class's probability.
class MultiLabel final : public Target {
 public:
  explicit MultiLabel(const LabelScheme& scheme) : Target(scheme) {
    scheme_.thresholds.resize(size(), 0.5);
  }

  ParsedLabel Parse(double number, const std::vector<std::string>& texts) const override {
    ParsedLabel label;
    for (const std::string& name : ClassesIn(texts[static_cast<size_t>(number)])) {
      std::optional<size_t> found = FindClass(scheme_.classes, name);
      if (!found) found = PositionIn(scheme_.classes, name);
      if (!found) {
        throw InputError("the class ", Excerpt(name), ", which is none of ",
                         ColumnList(scheme_.classes), "; mend it, or list every class in --labels");
      }
      label.push_back(static_cast<double>(*found));
    }
    return label;
  }

  at::Tensor Stack(const std::vector<ParsedLabel>& labels) const override {
    at::Tensor marks = at::zeros({std::ssize(labels), size()}, at::kBool);
    for (bool* row = marks.data_ptr<bool>(); const ParsedLabel& label : labels) {
      for (const double number : label) row[static_cast<size_t>(number)] = true;
      row += size();
    }
    return marks;
  }

  void Fit(int64_t rows, const std::function<ParsedLabel(int64_t)>& label_of) override {
    std::vector<double> counts(size(), 0.5);  // The half keeps the odds finite.
    for (int64_t row = 0; row < rows; ++row) {
      for (const double number : label_of(row)) ++counts[static_cast<size_t>(number)];
    }
    if (size() > 1 && std::ranges::min(counts) > static_cast<double>(rows))
      throw InputError("every training row has every class; give a row's classes by their names");
    log_odds_ = (at::tensor(counts) / (rows + 1)).logit();
  }

  // From zero, the whole network would first learn to say no to every class, and lose its features.
  void InitializeBias(const at::Tensor& bias) const override {
    if (log_odds_.defined()) bias.detach().copy_(log_odds_);
  }

  // As in transformers, the loss is the mean over the classes.
  at::Tensor Losses(const at::Tensor& outputs, const at::Tensor& labels,
                    double smoothing) const override {
    const at::Tensor wanted = labels.to(outputs.dtype()) * (1 - smoothing) + smoothing / 2;
    return at::binary_cross_entropy_with_logits(outputs, wanted, {}, {}, at::Reduction::None)
        .mean(1);
  }

  at::Tensor Records(const at::Tensor& outputs, const at::Tensor& labels) const override {
    return at::cat({labels, outputs.sigmoid()}, 1);
  }

  // The rarer classes share the threshold that gives the highest micro F1.
  void Calibrate(const at::Tensor& records) override {
    const double shared =
        Curve(ProbabilitiesIn(records).flatten(), TruthIn(records).flatten()).BestThreshold();
    for (int64_t i = 0; i < size(); ++i) {
      const Curve curve = CurveOf(i, records);
      scheme_.thresholds[i] =
          curve.labelled < kRowsForOwnThreshold ? shared : curve.BestThreshold();
    }
  }

  Scores Score(const at::Tensor& records) const override {
    const at::Tensor truth = TruthIn(records).to(at::kBool);
    const at::Tensor margins = ProbabilitiesIn(records) - at::tensor(scheme_.thresholds);
    const at::Tensor predicted = margins.ge(0);
    const at::Tensor sums = at::stack({truth.sum(0), predicted.sum(0), (truth & predicted).sum(0)});
    ClassCounts counts(scheme_.classes);
    double mean_precision = 0;
    for (int64_t i = 0; i < size(); ++i) {
      const auto sum = sums.accessor<int64_t, 2>();
      counts[i] = {sum[0][i], sum[1][i], sum[2][i]};
      mean_precision += 100 * CurveOf(i, records).AveragePrecision() / size();
    }

    const int64_t count = records.size(0);
    const double micro = count > 0 ? counts.Total().f1() : NAN;
    const double macro = counts.MacroF1(/*counts_absent=*/true);
    const Value::Dict headline = {
        {"micro_f1", micro}, {"macro_f1", macro}, {"map", mean_precision}};
    Scores scores{.count = count,
                  .value = micro / 100,
                  .summary = absl::StrFormat("Micro F1: %.4f Macro F1: %.4f mAP: %.4f (%d rows)",
                                             micro / 100, macro / 100, mean_precision / 100, count),
                  .details = counts.Lines("class"),
                  .metrics = headline,
                  .results = headline,
                  .tables = counts.Table()};
    std::ranges::move(counts.Metrics(), std::back_inserter(scores.metrics));
    for (const int64_t row : WorstRows((margins.abs() * truth.ne(predicted)).sum(1)))
      scores.mistakes.push_back({row, Joined(truth[row]), Joined(predicted[row])});
    return scores;
  }

  std::vector<std::string> Columns() const override {
    return {"prediction", "probability", "predictions"};
  }

  Answer Decide(std::span<const double> outputs) const override {
    std::vector<double> probabilities;
    Value::List predictions;
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (probabilities.emplace_back(Sigmoid(outputs[i])) >= scheme_.thresholds[i])
        predictions.emplace_back(scheme_.classes[i]);
    }
    Answer answer = Likeliest(std::move(probabilities));
    answer.cells.emplace_back(std::move(predictions));
    return answer;
  }

  Value PredictedLabel(std::span<const double> outputs) const override {
    return Decide(outputs).cells.back();
  }

 private:
  int64_t size() const { return std::ssize(scheme_.classes); }
  at::Tensor TruthIn(const at::Tensor& records) const { return records.slice(1, 0, size()); }
  at::Tensor ProbabilitiesIn(const at::Tensor& records) const { return records.slice(1, size()); }
  Curve CurveOf(int64_t number, const at::Tensor& records) const {
    return {records.select(1, size() + number), records.select(1, number)};
  }

  std::string Joined(const at::Tensor& marks) const {
    std::vector<std::string_view> names;
    for (int64_t i = 0; i < size(); ++i) {
      if (marks.accessor<bool, 1>()[i]) names.push_back(scheme_.classes[i]);
    }
    return names.empty() ? "no class" : absl::StrJoin(names, " + ");
  }

  at::Tensor log_odds_;
};

}  // namespace

std::shared_ptr<Target> MakeMultiLabel(const LabelScheme& scheme) {
  return std::make_shared<MultiLabel>(scheme);
}

}  // namespace lockstep
