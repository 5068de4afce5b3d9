// Each row has any number of the user's classes. The loss is the sigmoid cross-entropy.

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "trainers/data/tables/table_reader.h"
#include "trainers/run/report/outcome.h"
#include "trainers/targets/class_counts.h"
#include "trainers/targets/class_list.h"
#include "trainers/targets/precision_curve.h"
#include "trainers/targets/target.h"
#include "trainers/targets/verdict.h"

namespace lockstep {
namespace {

// A class gets a threshold of its own if so many validation rows have it. Fewer would be
// overfitted.
constexpr int64_t kRowsForOwnThreshold = 30;

// A record is of a row's own classes and its likeliest others, up to kMostClassesKept in all. It
// holds the 0 or 1 of each, then their probabilities, and then their numbers.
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
    if (std::ssize(label) > kMostClassesKept)
      throw InputError(label.size(), " classes, more than the limit of ", kMostClassesKept,
                       " a row");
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
    class_rows_.assign(size(), 0);
    for (int64_t row = 0; row < rows; ++row) {
      for (const double number : label_of(row)) ++class_rows_[static_cast<size_t>(number)];
    }
    if (size() > 1 && std::ranges::min(class_rows_) == rows)
      throw InputError("every training row has every class; give a row's classes by their names");
    // The half keeps the odds finite.
    log_odds_ = ((at::tensor(class_rows_).to(at::kDouble) + 0.5) / (rows + 1)).logit();
  }

  std::optional<LossRange> RangeOfLoss(double smoothing) const override {
    const auto entropy = [&](const at::Tensor& shares) {
      const at::Tensor wanted = shares * (1 - smoothing) + smoothing / 2;
      return (at::special_entr(wanted) + at::special_entr(1 - wanted)).mean().item<double>();
    };
    return LossRange{entropy(log_odds_.sigmoid()), entropy(at::zeros(1))};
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

  double MostCurvature() const override { return 0.25 / size(); }

  at::Tensor Records(const at::Tensor& outputs, const at::Tensor& labels) const override {
    const at::Tensor probabilities = outputs.sigmoid();
    const at::Tensor likeliest =
        std::get<1>((probabilities.nan_to_num() + 2 * labels).topk(kept(), 1));
    const at::Tensor numbers = std::get<0>(likeliest.sort(1));
    return at::cat({labels.gather(1, numbers), probabilities.gather(1, numbers), numbers}, 1);
  }

  void FitTemperature(const at::Tensor& outputs, const at::Tensor& labels) override {
    ScaleForLeast(outputs,
                  [&](const at::Tensor& scaled) { return Losses(scaled, labels, 0).sum(); });
  }

  // The rarer classes share the threshold that gives the highest micro F1.
  void FitThresholds(const at::Tensor& records) override {
    const double shared =
        PrecisionCurve(Ranked(records).flatten(), Part(records, 0).flatten()).BestThreshold();
    for (size_t i = 0; const PrecisionCurve& curve : CurvesOf(records))
      scheme_.thresholds[i++] =
          curve.labelled < kRowsForOwnThreshold ? shared : curve.BestThreshold();
  }

  Scores Score(const at::Tensor& records) const override {
    const at::Tensor truth = Part(records, 0).to(at::kBool),
                     numbers = Part(records, 2).to(at::kLong);
    const at::Tensor margins = Part(records, 1) - at::tensor(scheme_.thresholds).take(numbers);
    const at::Tensor predicted = margins.ge(0);
    const auto sum = [&](const at::Tensor& marks) {
      return numbers.masked_select(marks).bincount({}, size());
    };
    const at::Tensor stacked = at::stack({sum(truth), sum(predicted), sum(truth & predicted)});
    const auto sums = stacked.accessor<int64_t, 2>();
    ClassCounts counts(scheme_.classes);
    double mean_precision = 0;
    for (int64_t i = 0; const PrecisionCurve& curve : CurvesOf(records)) {
      counts[i] = {sums[0][i], sums[1][i], sums[2][i]};
      mean_precision += 100 * curve.AveragePrecision() / size();
      ++i;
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
                  .verdict = VerdictOfSeveralLabels(counts, count),
                  .metrics = headline,
                  .results = headline,
                  .tables = counts.Table()};
    std::ranges::move(counts.Metrics(), std::back_inserter(scores.metrics));
    for (const int64_t row : WorstRows((margins.abs() * truth.ne(predicted)).sum(1)))
      scores.mistakes.push_back({row, Joined(numbers[row].masked_select(truth[row])),
                                 Joined(numbers[row].masked_select(predicted[row]))});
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
  int64_t kept() const { return std::min(size(), kMostClassesKept); }
  at::Tensor Part(const at::Tensor& records, int64_t part) const {
    return records.narrow(1, part * kept(), kept());
  }

  // A row's own class that is less likely than every other in its record is a miss. It would
  // otherwise outrank the classes that the record leaves out.
  at::Tensor Ranked(const at::Tensor& records) const {
    if (kept() == size()) return Part(records, 1);
    const at::Tensor probabilities = Part(records, 1);
    const at::Tensor least = (probabilities + Part(records, 0)).amin(1, /*keepdim=*/true);
    return probabilities.masked_fill(probabilities < least, -1);
  }

  std::vector<PrecisionCurve> CurvesOf(const at::Tensor& records) const {
    const auto [numbers, order] = Part(records, 2).flatten().to(at::kLong).sort();
    const at::Tensor counts = numbers.bincount({}, size()), ranked = Ranked(records);
    std::vector<PrecisionCurve> curves;
    for (const at::Tensor& some :
         order.split_with_sizes({counts.const_data_ptr<int64_t>(), scheme_.classes.size()}))
      curves.emplace_back(ranked.take(some), Part(records, 0).take(some));
    return curves;
  }

  std::string Joined(const at::Tensor& numbers) const {
    std::vector<std::string_view> names;
    for (int64_t i = 0; i < numbers.numel(); ++i)
      names.push_back(scheme_.classes[numbers[i].item<int64_t>()]);
    return names.empty() ? "no class" : absl::StrJoin(names, " + ");
  }

  at::Tensor log_odds_;
};

}  // namespace

std::shared_ptr<Target> MakeMultiLabel(const LabelScheme& scheme) {
  return std::make_shared<MultiLabel>(scheme);
}

}  // namespace lockstep
