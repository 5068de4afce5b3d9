// Each row has one of the user's classes. The loss is the cross-entropy.

#include <algorithm>

#include "trainers/targets/confusion.h"
#include "trainers/targets/target.h"

namespace lockstep {
namespace {

class Classes final : public Target {
 public:
  using Target::Target;

  at::Tensor Losses(const at::Tensor& outputs, const at::Tensor& labels,
                    double smoothing) const override {
    return at::cross_entropy_loss(outputs, labels, {}, at::Reduction::None, /*ignore_index=*/-100,
                                  smoothing);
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
                      Losses(outputs, labels, 0)},
                     1);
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
};

}  // namespace

std::shared_ptr<Target> MakeClasses(const LabelScheme& scheme) {
  return std::make_shared<Classes>(scheme);
}

}  // namespace lockstep
