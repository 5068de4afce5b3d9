// Opens the model that the options name, for training and for prediction alike.

#ifndef LOCKSTEP_TRAINERS_TEXT_TEXT_MODEL_H_
#define LOCKSTEP_TRAINERS_TEXT_TEXT_MODEL_H_

#include <string>

#include "models/text/model_folder.h"
#include "models/text/parts/text_config.h"
#include "models/text/tokenizer/tokenizer.h"
#include "trainers/text/nli_options.h"

namespace lockstep {

// All of these throw InputError.

// Fetches the model if need be, unless it is `fetched` already.
ModelFolder OpenModel(const NliOptions& options, bool fetched = false);

// Also checks that the tokenizer and `max_length` fit the model.
Tokenizer OpenTokenizer(int64_t max_length, const ModelFolder& model, const TextConfig& config);

std::string WeightsName(const NliOptions& options, const ModelFolder& model);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_TEXT_MODEL_H_
