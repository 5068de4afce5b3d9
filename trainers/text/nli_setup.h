#ifndef LOCKSTEP_TRAINERS_TEXT_NLI_SETUP_H_
#define LOCKSTEP_TRAINERS_TEXT_NLI_SETUP_H_

#include <cstdint>
#include <string>
#include <vector>

#include "models/text/model_folder.h"
#include "models/text/parts/text_config.h"
#include "models/text/tokenizer/tokenizer.h"
#include "trainers/engine/task.h"
#include "trainers/text/nli_options.h"
#include "trainers/text/text_head.h"
#include "trainers/text/text_model.h"
#include "trainers/text/training_rows.h"

namespace lockstep {

// The NLI trainer's opened files, and what follows from them.
struct NliSetup {
  // Reads the data first, so that a mistake in it shows before a download. Communicates, and
  // throws InputError.
  NliSetup(const TaskContext& context, const Checkpoint* resume, NliOptions nli_options);

  NliOptions options;
  TrainingRows train;
  std::vector<PairSet> eval;
  std::vector<PairSet> test;
  ModelFolder model;
  TextConfig config;
  Tokenizer tokenizer;
  std::vector<std::string> warnings;
  std::vector<std::string> reasons;  // Each says what was chosen for the model, and why.
  TextHead head;
  std::shared_ptr<Target> target;
  // For the user's own classes, it has the head's number for each of a training set's.
  std::vector<std::vector<size_t>> class_numbers;
  std::string eval_fingerprint;
  int64_t global_batch_size;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_NLI_SETUP_H_
