#include "trainers/targets/confidence.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "trainers/run/report/html.h"

namespace lockstep {

Confidence::Confidence(const at::Tensor& probabilities, const at::Tensor& hits) {
  const auto [sorted, order] =
      probabilities.nan_to_num().sort(/*stable=*/true, 0, /*descending=*/true);
  probabilities_ = sorted;
  hits_ = hits.take(order);
  accuracies_ = hits_.cumsum(0) / at::arange(1, hits.numel() + 1, at::kDouble);
}

double Confidence::CalibrationError() const {
  constexpr int64_t kBins = 15;
  const at::Tensor bins = (probabilities_ * kBins).to(at::kLong).clamp(0, kBins - 1);
  return bins.bincount(probabilities_ - hits_).abs().sum().item<double>() /
         static_cast<double>(hits_.numel());
}

int64_t Confidence::CountDownTo(int64_t rank) const {
  return probabilities_.ge(probabilities_[rank]).sum().item<int64_t>();
}

Html Confidence::Table() const {
  const int64_t rows = hits_.numel();
  std::vector<std::vector<std::string>> table = {
      {"probability of at least", "share of the rows", "accuracy"}};
  for (int64_t tenths = 10, shown = 0; tenths > 0 && rows > 0; --tenths) {
    const int64_t count = CountDownTo((rows * tenths - 1) / 10);
    if (std::exchange(shown, count) == count) continue;
    table.push_back({absl::StrFormat("%.4f", probabilities_[count - 1].item<double>()),
                     absl::StrFormat("%.0f%%", 100.0 * count / rows),
                     absl::StrFormat("%.1f%%", 100 * accuracies_[count - 1].item<double>())});
  }
  return Html::Table(table);
}

void Confidence::NoteThreshold(std::vector<std::string>& verdict) const {
  constexpr double kWanted = 0.95;
  constexpr int64_t kFewestAnswers = 20;  // Fewer cannot show such an accuracy.
  // A threshold cannot part answers that have the same probability.
  const at::Tensor is_last_of_equals = probabilities_.ne(probabilities_.roll(-1));
  const at::Tensor ranks = (accuracies_.ge(kWanted) & is_last_of_equals).nonzero();
  const int64_t count = ranks.numel() == 0 ? 0 : ranks.max().item<int64_t>() + 1;
  if (count < kFewestAnswers || count == hits_.numel()) return;
  verdict.push_back(absl::StrFormat(
      "the %.0f%% of answers with a probability of at least %.3f are %.0f%% right",
      100.0 * count / hits_.numel(), probabilities_[count - 1].item<double>(), 100 * kWanted));
}

}  // namespace lockstep
