// Scores one data set's logits, and writes them in the ANLI scripts' formats.

#ifndef LOCKSTEP_TRAINERS_TEXT_TEXT_SCORE_H_
#define LOCKSTEP_TRAINERS_TEXT_TEXT_SCORE_H_

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "models/io/value.h"
#include "trainers/data/text/pairs.h"
#include "trainers/run/report/html.h"
#include "trainers/text/text_head.h"

namespace lockstep {

// What they refer to must outlive the score.
struct SetOutputs {
  std::span<const double> LogitsOf(size_t row) const {
    return std::span(logits).subspan(row * head.size(), head.size());
  }

  const PairSet& set;
  const TextHead& head;
  std::vector<double> logits;   // It has one for each output of each row.
  std::vector<bool> truncated;  // It says which rows were cut, and may be empty if none was.
};

class TextScore {
 public:
  static std::shared_ptr<const TextScore> Of(SetOutputs outputs);
  virtual ~TextScore() = default;

  const std::string& name() const { return outputs_.set.name; }
  int64_t count() const { return count_; }  // The rows that have a gold label.
  // Returns the accuracy, or Pearson's correlation. The best model has the highest.
  virtual double value() const = 0;

  // These are for the console, metrics.jsonl and the report.
  std::string Text() const;
  Value::Dict Fields() const;
  Html Examples() const { return count_ == 0 ? Html() : Show(); }

  // Returns a warning if another order of the model's classes would score far better, or nothing.
  virtual std::string WarningAboutOrder() const { return ""; }

  // Writes NAME.jsonl for each score, in the input's order, and results_dict.json.
  static void WritePredictions(const std::vector<std::shared_ptr<const TextScore>>& scores,
                               const std::filesystem::path& folder);

 protected:
  explicit TextScore(SetOutputs outputs);

  const SetOutputs& outputs() const { return outputs_; }
  // Returns a table of these rows' texts, each followed by its `cells`.
  Html TableOfRows(const std::vector<size_t>& rows, const std::vector<std::string>& heading,
                   const std::function<std::vector<std::string>(size_t)>& cells) const;

 private:
  virtual std::string Describe() const = 0;
  virtual Value::Dict Metrics() const = 0;
  virtual Html Show() const = 0;
  virtual Value PredictedLabel(size_t row) const = 0;
  virtual Value::Dict Results() const = 0;

  SetOutputs outputs_;
  int64_t count_;
};

using TextScores = std::vector<std::shared_ptr<const TextScore>>;

// Returns a name such as "e(0)|i(1000)|snli_dev#(0.9123)", with as many scores as have room.
std::string EvaluationTag(int64_t epoch, int64_t step, const TextScores& scores);

// TextScore::Of calls one of these.
std::shared_ptr<const TextScore> ScoreClasses(SetOutputs outputs);
std::shared_ptr<const TextScore> ScoreRegression(SetOutputs outputs);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_TEXT_SCORE_H_
