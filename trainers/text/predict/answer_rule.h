#ifndef LOCKSTEP_TRAINERS_TEXT_PREDICT_ANSWER_RULE_H_
#define LOCKSTEP_TRAINERS_TEXT_PREDICT_ANSWER_RULE_H_

#include <span>
#include <string>
#include <vector>

#include "models/io/value.h"
#include "trainers/text/predict/predict_options.h"
#include "trainers/text/text_head.h"

namespace lockstep {

// Turns the logits of one row into its answer.
class AnswerRule {
 public:
  // `problem_type` is that of the model's config.json. For zero-shot scoring the head must be
  // NLI's.
  AnswerRule(const TextHead& head, const PredictOptions& options, const std::string& problem_type);

  std::vector<std::string> Columns() const;

  struct Answer {
    Value::List cells;  // It has one for each column.
    size_t window = 0;  // This one decided.
  };
  // `logits` is [windows, candidates, the head's outputs]. Without zero-shot there is one
  // candidate.
  Answer Apply(std::span<const double> logits) const;

 private:
  enum class Kind { kValue, kOneClass, kAnyClasses, kOneCandidate, kAnyCandidates };

  // Returns a number for each of `names_`, which is a probability unless the candidates compete.
  std::vector<double> Scores(std::span<const double> logits) const;
  // Returns how much a window's probabilities say.
  double Evidence(const std::vector<double>& probabilities) const;

  Kind kind_;
  size_t outputs_;
  size_t candidates_;
  bool is_nli_;
  bool is_bounded_;  // A lone output passes through a sigmoid.
  bool lists_all_;   // The answer also lists every name whose probability is at least a half.
  std::vector<std::string> names_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_PREDICT_ANSWER_RULE_H_
