#ifndef LOCKSTEP_TRAINERS_TEXT_PREDICT_ANSWERER_H_
#define LOCKSTEP_TRAINERS_TEXT_PREDICT_ANSWERER_H_

#include <c10/core/Device.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/text/text_classifier.h"
#include "trainers/data/worker_pool.h"
#include "trainers/engine/eval_mode.h"
#include "trainers/text/predict/answer_rule.h"
#include "trainers/text/predict/predict_options.h"
#include "trainers/text/text_model.h"

namespace lockstep {

// A question with no premise gets an answer of empty cells.
struct Question {
  std::string premise;
  std::string hypothesis;  // It is empty for a single text.
};

// Holds a model, and answers questions with it.
class Answerer {
 public:
  // Opens the model, and takes from it the settings that no flag has given. Throws InputError.
  Answerer(NliOptions nli, PredictOptions options, const RunOptions& run, c10::Device device);

  const PairFormat& format() const { return nli_.format; }
  const ColumnNames& named_columns() const { return nli_.named_columns; }
  std::vector<std::string> Columns() const;
  const TextHead& head() const { return head_; }
  const TextNetwork& network() const { return model_; }
  int64_t outputs() const { return rule_.outputs(); }

  // Returns the cells of each answer, one for each column.
  std::vector<Value::List> Answer(std::span<const Question> questions);
  // Returns a row for each window and candidate of each question, in float64.
  at::Tensor Logits(std::span<const Question> questions, const EvalMode& mode) {
    return Score(EncodeAll(questions), mode);
  }
  // Warns of the questions so far that were truncated.
  void WarnOfTruncation() const;

 private:
  struct Encoded {
    std::vector<std::string_view> windows;
    std::vector<std::vector<Token>> sequences;  // [windows, candidates]
    bool truncated = false;
  };

  Encoded Encode(const Question& question) const;
  std::vector<Encoded> EncodeAll(std::span<const Question> questions);
  at::Tensor Score(const std::vector<Encoded>& encoded, const EvalMode& mode);

  NliOptions nli_;
  PredictOptions options_;
  EvalMode mode_;
  ModelFolder folder_;
  TextConfig config_;
  TextHead head_;
  Tokenizer tokenizer_;
  AnswerRule rule_;
  TextClassifier model_;
  std::vector<TokenIds> candidates_;  // These are the hypotheses of zero-shot scoring.
  WorkerPool pool_;
  int64_t questions_ = 0;
  int64_t truncated_ = 0;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_PREDICT_ANSWERER_H_
