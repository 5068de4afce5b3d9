// Each row has one of the user's classes. The loss is the cross-entropy.

#include <algorithm>
#include <functional>
#include <vector>

#include "trainers/run/report/outcome.h"
#include "trainers/targets/confusion.h"
#include "trainers/targets/target.h"

namespace lockstep {
namespace {

// No class counts as rarer than this share of the commonest. A label that was mistyped once would
// otherwise take many rows from the others.
constexpr double kLeastPrior = 0.01;

double Entropy(const at::Tensor& probabilities) {
  return at::special_entr(probabilities).sum().item<double>();
}

class Classes final : public Target {
 public:
  using Target::Target;

  void Fit(int64_t rows, const std::function<ParsedLabel(int64_t)>& label_of) override {
    class_rows_.assign(scheme_.classes.size(), 0);
    for (int64_t row = 0; row < rows; ++row) ++class_rows_[static_cast<size_t>(label_of(row)[0])];
  }

  // This is logit adjustment, as in Menon et al. (2021): training adds the log of each class's
  // share to its output, so the model need not learn it. A class with no rows must still learn to
  // stay low, and so counts as the commonest.
  void BalanceClasses(c10::Device device) override {
    const at::Tensor rows = at::tensor(class_rows_).to(at::kDouble);
    const at::Tensor relative = (rows / rows.max()).clamp_min(kLeastPrior);
    spread_ = relative / relative.sum();
    adjustment_ = at::stack({relative.masked_fill(rows.eq(0), 1).log(), spread_}).to(device);
  }

  std::optional<LossRange> RangeOfLoss(double smoothing) const override {
    const at::Tensor rows = at::tensor(class_rows_).to(at::kDouble), shares = rows / rows.sum();
    const at::Tensor spread =
        smoothing * (spread_.defined() ? spread_ : at::ones_like(rows) / rows.numel());
    const at::Tensor own_part =
        at::special_entr(spread + (1 - smoothing)) - at::special_entr(spread);
    return LossRange{Entropy((1 - smoothing) * shares + spread),
                     Entropy(spread) + shares.dot(own_part).item<double>()};
  }

  // With balanced classes, smoothing spreads a target as the classes are spread. An even spread
  // would give a rare class more than its share on every row, and it would always be predicted.
  at::Tensor Losses(const at::Tensor& outputs, const at::Tensor& labels,
                    double smoothing) const override {
    if (!adjustment_.defined()) return CrossEntropy(outputs, labels, smoothing);
    const at::Tensor adjustment = adjustment_.to(outputs.options());
    const at::Tensor logs = (outputs + adjustment[0]).log_softmax(1);
    return at::nll_loss(logs, labels, {}, at::Reduction::None) * (1 - smoothing) -
           (logs * adjustment[1]).sum(1) * smoothing;
  }

  at::Tensor Hits(const at::Tensor& outputs, const at::Tensor& labels) const override {
    const at::Tensor best =
        std::get<1>(outputs.detach().topk(std::min<int64_t>(5, outputs.size(1))));
    const at::Tensor hits = best.eq(labels.unsqueeze(1));
    return at::stack({hits.select(1, 0), hits.any(1)}, 1);
  }

  at::Tensor Records(const at::Tensor& outputs, const at::Tensor& labels) const override {
    const auto [probability, predicted] = outputs.softmax(1).max(1);
    return at::stack({labels, predicted, probability, Hits(outputs, labels).select(1, 1),
                      CrossEntropy(outputs, labels, 0)},
                     1);
  }

  // The smoothing stands for one mistake, as a few rows that are all right do not prove certainty.
  void FitTemperature(const at::Tensor& outputs, const at::Tensor& labels) override {
    const double smoothing = 1.0 / (labels.numel() + 2);
    ScaleForLeast(outputs, [&](const at::Tensor& scaled) {
      return CrossEntropy(scaled, labels, smoothing).sum();
    });
  }

  Scores Score(const at::Tensor& records) const override {
    Scores scores = ScoreOneClassARow(scheme_.classes, records);
    const at::Tensor means = records.mean(0);
    scores.metrics.insert(scores.metrics.begin() + 1, {{"top5", 100 * means[3].item<double>()},
                                                       {"loss", means[4].item<double>()}});
    return scores;
  }

  Answer Decide(std::span<const double> outputs) const override {
    return Likeliest(Softmax(outputs));
  }

  std::optional<double> Evidence(std::span<const double> outputs) const override {
    return std::ranges::max(Softmax(outputs));
  }

 private:
  static at::Tensor CrossEntropy(const at::Tensor& outputs, const at::Tensor& labels,
                                 double smoothing) {
    return at::cross_entropy_loss(outputs, labels, {}, at::Reduction::None, /*ignore_index=*/-100,
                                  smoothing);
  }

  // BalanceClasses sets these: how smoothing spreads a target, and on the model's device a row
  // that is added to the outputs, above a copy of the spread.
  at::Tensor spread_;
  at::Tensor adjustment_;
};

}  // namespace

std::shared_ptr<Target> MakeClasses(const LabelScheme& scheme) {
  return std::make_shared<Classes>(scheme);
}

}  // namespace lockstep
