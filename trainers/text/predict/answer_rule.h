#ifndef LOCKSTEP_TRAINERS_TEXT_PREDICT_ANSWER_RULE_H_
#define LOCKSTEP_TRAINERS_TEXT_PREDICT_ANSWER_RULE_H_

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "models/io/value.h"
#include "trainers/inference/answer_columns.h"
#include "trainers/targets/target.h"
#include "trainers/text/predict/predict_options.h"
#include "trainers/text/text_head.h"

namespace lockstep {

// Turns the outputs for one row, which may have several windows and candidates, into its answer.
class AnswerRule {
 public:
  // For zero-shot scoring the head must be NLI's.
  AnswerRule(const TextHead& head, const PredictOptions& options);

  int64_t outputs() const { return outputs_; }  // The model has so many.
  const std::vector<std::string>& Columns() const { return columns_.names(); }

  struct Decision {
    Value::List cells;  // It has one for each column.
    size_t window = 0;  // This one decided.
  };
  // `logits` is [windows, candidates, outputs]. Without zero-shot scoring there is one candidate.
  Decision Apply(std::span<const double> logits) const;

 private:
  // Returns one window's logit for each of the target's outputs.
  std::vector<double> LogitsOfTarget(std::span<const double> logits) const;

  int64_t outputs_;
  size_t candidates_;  // It is 0 without zero-shot scoring.
  std::shared_ptr<const Target> target_;
  AnswerColumns columns_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_PREDICT_ANSWER_RULE_H_
