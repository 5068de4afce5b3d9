#include "trainers/text/predict/answer_rule.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_format.h"

namespace lockstep {
namespace {

double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

std::vector<double> Softmax(std::span<const double> logits) {
  std::vector<double> powers;
  const double most = std::ranges::max(logits);
  for (const double logit : logits) powers.push_back(std::exp(logit - most));
  const double total = std::reduce(powers.begin(), powers.end());
  for (double& power : powers) power /= total;
  return powers;
}

// Float32 holds no more digits than these.
Value Rounded(double x) { return std::strtod(absl::StrFormat("%.6g", x).c_str(), nullptr); }

}  // namespace

AnswerRule::AnswerRule(const TextHead& head, const PredictOptions& options,
                       const std::string& problem_type)
    : kind_(options.zero_shot.size() > 1 && !options.multi_label ? Kind::kOneCandidate
            : !options.zero_shot.empty()                         ? Kind::kAnyCandidates
            : head.scheme.kind == TargetKind::kRegression          ? Kind::kValue
            : problem_type == "multi_label_classification"       ? Kind::kAnyClasses
                                                                 : Kind::kOneClass),
      outputs_(head.size()),
      candidates_(std::max<size_t>(1, options.zero_shot.size())),
      is_nli_(head.scheme.kind == TargetKind::kNli),
      is_bounded_(problem_type != "regression"),
      lists_all_(kind_ == Kind::kAnyClasses || kind_ == Kind::kAnyCandidates),
      names_(!options.zero_shot.empty() ? options.zero_shot
             : kind_ == Kind::kOneClass && head.scheme.has_two_way_words()
                 ? TextHead::Nli(true, head.scheme.words).Names()
                 : head.Names()) {}

std::vector<std::string> AnswerRule::Columns() const {
  if (kind_ == Kind::kValue) return {"prediction"};
  std::vector<std::string> columns = {"prediction", "probability"};
  if (lists_all_) columns.emplace_back("predictions");
  for (const std::string& name : names_) columns.push_back("p_" + name);
  return columns;
}

// Entailment is the first of NLI's classes, and contradiction or not_entailment the last.
std::vector<double> AnswerRule::Scores(std::span<const double> logits) const {
  std::vector<double> scores;
  if (kind_ == Kind::kOneClass) {
    scores = Softmax(logits);
    if (scores.size() > names_.size()) scores = {scores[0], scores[1] + scores[2]};
  } else if (kind_ == Kind::kValue || kind_ == Kind::kAnyClasses) {
    for (const double logit : logits) scores.push_back(is_bounded_ ? Sigmoid(logit) : logit);
  } else {
    for (; !logits.empty(); logits = logits.subspan(outputs_))
      scores.push_back(kind_ == Kind::kOneCandidate ? logits[0]
                                                    : Sigmoid(logits[0] - logits[outputs_ - 1]));
  }
  return scores;
}

// Most of a long premise says nothing of the hypothesis, so a sure "neutral" must not decide.
double AnswerRule::Evidence(const std::vector<double>& probabilities) const {
  return is_nli_ ? -probabilities[1] : std::ranges::max(probabilities);
}

AnswerRule::Answer AnswerRule::Apply(std::span<const double> logits) const {
  const size_t size = candidates_ * outputs_;
  std::vector<double> best = Scores(logits.first(size));
  std::vector<size_t> windows(best.size());
  for (size_t window = 1; window < logits.size() / size; ++window) {
    const std::vector<double> scores = Scores(logits.subspan(window * size, size));
    const bool decides_all = kind_ == Kind::kOneClass && Evidence(scores) > Evidence(best);
    for (size_t i = 0; i < best.size(); ++i) {
      if (kind_ == Kind::kOneClass ? !decides_all : scores[i] <= best[i]) continue;
      best[i] = scores[i];
      windows[i] = window;
    }
  }
  if (kind_ == Kind::kValue) return {{Rounded(best[0])}, windows[0]};
  if (kind_ == Kind::kOneCandidate) best = Softmax(best);

  const size_t top = std::ranges::max_element(best) - best.begin();
  Answer answer{{names_[top], Rounded(best[top])}, windows[top]};
  if (lists_all_) {
    Value::List likely;
    for (size_t i = 0; i < best.size(); ++i) {
      if (best[i] >= 0.5) likely.emplace_back(names_[i]);
    }
    answer.cells.emplace_back(std::move(likely));
  }
  std::ranges::transform(best, std::back_inserter(answer.cells), Rounded);
  return answer;
}

}  // namespace lockstep
