#ifndef LOCKSTEP_TRAINERS_TEXT_PREDICT_PREDICT_OPTIONS_H_
#define LOCKSTEP_TRAINERS_TEXT_PREDICT_PREDICT_OPTIONS_H_

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "trainers/inference/answer_writer.h"
#include "trainers/text/nli_options.h"

namespace lockstep {

// The flags of the same names say what each means.
struct PredictOptions {
  // Returns the template with a candidate in each slot.
  std::string Hypothesis(const std::string& candidate) const;

  std::filesystem::path predict;
  std::filesystem::path out = kStandardStream;
  std::string premise, hypothesis, text;
  std::vector<std::string> zero_shot;
  std::string hypothesis_template = "This example is {}.";
  bool multi_label = false;
  bool windows = false;
  bool second_is_passage = false;  // Otherwise the longer text of a pair is taken for it.
  std::optional<int64_t> window_overlap;
  std::optional<int64_t> top_k;
  std::optional<int64_t> batch_size;  // Without it, only the tokens of a batch are limited.
};

// Says in `nli` whether a row has one text. Throws InputError if the options contradict each other.
void CheckPrediction(const PredictOptions& options, NliOptions& nli);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_PREDICT_PREDICT_OPTIONS_H_
