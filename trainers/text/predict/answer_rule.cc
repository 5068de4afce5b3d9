#include "trainers/text/predict/answer_rule.h"

#include <algorithm>

namespace lockstep {
namespace {

std::shared_ptr<Target> TargetOfCandidates(const PredictOptions& options) {
  const bool compete = options.zero_shot.size() > 1 && !options.multi_label;
  return MakeTarget({compete ? TargetKind::kClasses : TargetKind::kMultiLabel, options.zero_shot});
}

}  // namespace

AnswerRule::AnswerRule(const TextHead& head, const PredictOptions& options)
    : outputs_(std::ssize(head.Names())),
      candidates_(options.zero_shot.size()),
      target_(candidates_ == 0 ? head.MakeTarget() : TargetOfCandidates(options)),
      columns_(*target_, options.top_k, "prediction") {}

// Entailment is the first of NLI's classes, and contradiction or not_entailment the last.
std::vector<double> AnswerRule::LogitsOfTarget(std::span<const double> logits) const {
  if (candidates_ == 0) return {logits.begin(), logits.end()};
  const bool compete = target_->scheme().has_one_class_a_row();
  std::vector<double> candidates;
  for (; !logits.empty(); logits = logits.subspan(outputs_))
    candidates.push_back(compete ? logits[0] : logits[0] - logits[outputs_ - 1]);
  return candidates;
}

AnswerRule::Decision AnswerRule::Apply(std::span<const double> logits) const {
  const size_t size = std::max<size_t>(1, candidates_) * outputs_;
  std::vector<double> best = LogitsOfTarget(logits.first(size));
  std::vector<size_t> windows(best.size());
  const bool one_window_decides = candidates_ == 0 && target_->Evidence(best);
  for (size_t window = 1; window < logits.size() / size; ++window) {
    const std::vector<double> next = LogitsOfTarget(logits.subspan(window * size, size));
    const bool says_more = one_window_decides && target_->Evidence(next) > target_->Evidence(best);
    for (size_t i = 0; i < best.size(); ++i) {
      if (one_window_decides ? !says_more : next[i] <= best[i]) continue;
      best[i] = next[i];
      windows[i] = window;
    }
  }
  Answer answer = target_->Decide(best);
  const size_t window = windows[answer.output];
  return {columns_.Cells(std::move(answer)), window};
}

}  // namespace lockstep
